// The overview of a scope: its verdict and incidents, requests, hosts and code.

const INCIDENTS_AT_FIRST = 6;
const MOST_INCIDENTS = 50;
const MOST_STATES = 5;
const REQUESTS_IN_OVERVIEW = 5;

const incidentValue = ({ worst, unit }) => (unit === 'ns' ? duration(worst) : unit === 'bytes' ? bytes(worst) : count(worst, unit.slice(0, -1)));
const callersOf = ({ callers }) => callers.join(' from ');
const blindSpotText = ({ what, remedy }) => `Not measured: ${what}. To see it, ${remedy}.`;
const stateOf = ({ state, ending, until_ns: untilNs }) => (state === 'open' ? 'still open'
  : `${ending === 'new_normal' ? 'normal from' : state === 'ended' ? 'ended' : 'last seen'} ${moment(untilNs)}`);
const hostsOf = ({ hosts, host_count: total }) => `${hosts[0]}${total > 1 ? ` and ${count(total - 1, 'more host')}` : ''}`;

/** Totals over all hosts and windows, but for the worst. A harm of zero was not seen, and is left out. */
function incidentFigures(incident) {
  return [
    ['worst', incidentValue(incident)],
    [incident.occurrences === 1 ? 'occurrence' : 'occurrences', number(incident.occurrences)],
    incident.added_ns > 0 && ['added to requests in all', duration(incident.added_ns)],
    incident.longest_stall_ns > 0 && ['longest stall', duration(incident.longest_stall_ns)],
    incident.worker_lost_ns > 0 && ['worker time lost in all', duration(incident.worker_lost_ns)],
    incident.others_waited_ns > 0 && ['others waited in all', duration(incident.others_waited_ns)],
  ].filter(Boolean);
}

function incidentRow(incident) {
  const { route, function: name, location: place, runtime } = incident;
  const subject = [
    name != null && [el('code.strong', name), callersOf(incident) && [' from ', el('code', callersOf(incident))]],
    route != null && routeName(incident),
    incident.step != null && ['in ', el('code', incident.step)],
    incident.waited_for != null && incident.culprit != null && ['waiting for ', el('code.strong', incident.culprit)],
    incident.effects.length > 0 && count(incident.effects.length, 'effect'),
    route == null && place != null && ['spawned at ', el('code', place)],
    place == null && runtime != null && `runtime ${runtime}`,
    `since ${moment(incident.since_ns)}`,
    stateOf(incident),
  ];
  return link(toIncident(incident), `a.row.incident.${incident.severity}`,
    el('div',
      el('h3', incident.title, el('span.plain', ` on ${hostsOf(incident)}`), badge(incident.severity, incident.severity)),
      titled(el('p.muted', joined(subject)), `${incident.service}, ${period(incident.since_ns, incident.until_ns)}`)),
    el('div.figures', incidentFigures(incident).slice(0, 3).map(([label, value]) => el('div', el('b', value), label))));
}

function verdictCard({ assessment: { verdict, incidents }, warnings, attention }) {
  const wholeFile = !source.live && source.narrowed();
  const scope = wholeFile ? ['The whole file'] : [...address().getAll('host'), ...address().getAll('service')];
  return [
    el(`div.card.verdict.${warnings.length > 0 && verdict.level === 'healthy' ? 'unknown' : verdict.level}`,
      el('p.eyebrow', joined([el('span.level', verdict.level), scope.length > 0 && scope.join(', '),
        BLAME[verdict.blame] && verdict.level !== 'unknown' && `Blame: ${BLAME[verdict.blame]}`])),
      el('h1', headlineOf(verdict, isStillStuck(incidents[0], attention))),
      hostStates(attention.slice(0, MOST_STATES), attention.length)),
    warnings.map((warning) => el('p.notice.warning', source.live ? warning.replace(/^--/, 'The ') : warning)),
    wholeFile && el('p.notice.info',
      'This file narrows incidents, hosts, slow requests and charts as far as it can. Its verdict, routes, spawn locations and flame graphs still cover all hosts and times.'),
  ];
}

function incidentList({ assessment: { incidents, incidents_dropped: dropped } }) {
  const shown = incidents.slice(0, param('incidents') === 'all' ? MOST_INCIDENTS : INCIDENTS_AT_FIRST);
  const canGrow = shown.length < Math.min(incidents.length, MOST_INCIDENTS);
  return incidents.length > 0 && [
    heading('Incidents', 'Worst first, and causes before their symptoms.'),
    el('div.card.rows', shown.map(incidentRow)),
    canGrow ? el('p.more', link(here({ incidents: 'all' }), 'a', `Show ${number(Math.min(incidents.length, MOST_INCIDENTS) - shown.length)} more`))
      : (incidents.length > shown.length || dropped) && el('p.more.muted', 'Lesser incidents are left out. The table findings has them all.'),
  ];
}

function totalsCard({ totals, notes, partly, assessment: { coverage, not_measured: blindSpots } }) {
  if (totals.hosts === 0) return null;
  const gaps = [...coverage.damage, ...blindSpots.map(blindSpotText)];
  if (coverage.attributes_left_out.length > 0) {
    notes = [...notes, `Attributes left out: ${coverage.attributes_left_out.join(', ')}. List those that are safe to store in pollwatch.spans.keep-attributes.`];
  }
  const damaged = coverage.damaged > 0 || coverage.segments.missing > 0;
  const measuredOn = (part, whole, noun) => whole > 0 && `measured on ${percent(part / whole)} of ${noun}`;
  return [
    heading('The data', partly && 'The whole file: ', joined([
      totals.services.length > 4 ? count(totals.services.length, 'service') : totals.services.join(', '),
      count(totals.hosts, 'host'), count(totals.processes, 'process'), totals.from_ns != null && period(totals.from_ns, totals.to_ns)])),
    !partly && tiles(
      ['Polls', totals.polls.toLocaleString('en-US', { notation: totals.polls < 1e8 ? 'standard' : 'compact', maximumFractionDigits: 1 }), `from ${count(totals.segments, 'segment')}`],
      ['Poll duration, p99', duration(totals.p99_duration_ns), totals.max_duration_ns != null && `longest ${duration(totals.max_duration_ns)}`],
      ['Scheduling delay, p99', duration(totals.p99_delay_ns), measuredOn(totals.measured_polls, totals.polls, 'polls')],
      ['Busy share', percent(totals.busy_share), totals.observed_ns != null && `of ${duration(totals.observed_ns)} of worker time`],
      ['Kernel wait, mean', duration(totals.mean_kernel_wait_ns), measuredOn(totals.kernel_wait_readings, totals.unparks, 'unparks')]),
    set(el(`details.card.completeness.${damaged ? 'warning' : 'unknown'}`,
      keyed('completeness', el('summary', 'How complete is it? ',
        el('b', gaps.length > 0 ? count(gaps.length, 'blind spot') : 'No segment is missing or damaged'),
        notes.length > 0 && el('span.muted', ` · ${count(notes.length, 'note')}`))),
      el('ul', gaps.map((gap) => el('li', gap)), notes.map((note) => el('li.muted', note)))), { open: damaged }),
  ];
}

function requestsSection({ assessment, requests, totals }) {
  if (totals.hosts === 0) return null;
  const spot = assessment.not_measured.find(({ name }) => name === 'requests');
  if (assessment.routes.length === 0) return spot && heading('Requests', `No request has a span. To see routes, ${spot.remedy}.`);
  // The slowest of each route, and first of those that have something wrong.
  const troubled = (request) => assessment.incidents.some(hitsRoute(request));
  const slowest = requests.slowest_requests.filter((request, i, all) => all.findIndex(sameRoute(request)) === i)
    .sort((a, b) => troubled(b) - troubled(a)).slice(0, REQUESTS_IN_OVERVIEW);
  return [heading('Requests', 'Open a route for its steps, where they wait, and its code.'), routeTable(assessment), slowest.length > 0 && slowestRequests(slowest)];
}

function outlierCard({ outliers: { hosts, total } }) {
  const column = (title, key) => ({ title, cell: (row) => row[key], number: key !== 'measure' });
  return hosts.length > 0 && card('Hosts that stand out',
    ['At least three times the median host of their service.', total > hosts.length && ` The first ${hosts.length} of ${number(total)}.`],
    table('outliers', [{ title: 'Host', cell: (row) => link(toHost(row), 'a', row.host) },
      column('By', 'measure'), column('Value', 'value'), column('Median host', 'median'), column('Ratio', 'ratio')], hosts));
}

function timeSection(overview, { attention }) {
  return overview.axis.slots > 0 && [
    heading('Since when, and where?', `Each point and cell covers ${roundDuration(overview.axis.step_ns)}. Drag across a chart to narrow the time.`),
    el('div.charts', pollCharts(overview)),
    el('div.charts', resourceCharts(overview)),
    heatMap(overview, attention),
    outlierCard(overview),
  ];
}

function locationCard({ locations: { busiest, total }, totals }) {
  const mostBusy = Math.max(1, ...busiest.map((row) => row.busy_ns));
  const name = (row) => link(here({ zoom: zoomToLocation(row.service, row.name), at: 'code' }), 'a', titled(el('code', row.name), row.spawn_loc ?? ''));
  return totals.hosts > 0 && [
    heading('Which code?', 'Polls by the place where their task was spawned, and the stacks sampled in them.'),
    card('Spawn locations', ['Click one to see its stacks.', total > busiest.length && ` Of ${number(total)}, these are the busiest and those with the longest polls.`],
      busiest.length === 0 ? empty('No polls were recorded.') : table('locations', [
        { title: 'Spawned at', value: (row) => row.name, cell: name },
        totals.services.length > 1 && { title: 'Service', value: (row) => row.service, cell: (row) => link(to('overview', { service: row.service }), 'a', row.service) },
        measure('Polls', 'polls', number),
        measure('Busy', 'busy_ns', (ns) => [duration(ns), el('span.bar', placed(el('i'), 0, ns / mostBusy))]),
        measure('p50', 'p50_duration_ns'), measure('p99', 'p99_duration_ns'), measure('Longest', 'max_duration_ns'),
        measure('p99 delay', 'p99_delay_ns'), measure('Longest delay', 'max_delay_ns'),
      ], busiest)),
  ];
}

const overviewView = () => [
  section('verdict', ['head'], verdictCard),
  section('incidents', ['head'], incidentList, ['incidents']),
  section('requests', ['overview'], requestsSection),
  section('totals', ['overview'], totalsCard),
  section('hosts', ['overview', 'head'], timeSection, ['measure']),
  section('locations', ['overview'], locationCard),
  section('code', ['overview', 'code'], ({ totals, assessment }, code) => totals.hosts > 0 && codeGraphs(code, assessment.not_measured), FLAME_KEYS),
];
