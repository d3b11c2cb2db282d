// One route: its latency over time, its steps, its slowest requests and its code.

/** Draws a part of the page of the address's route, if the scope has it. */
const forRoute = (draw, absent = () => null) => (page, ...rest) => {
  const route = page.assessment.routes.find((one) => one.route === param('route') && (param('service') ?? one.service) === one.service
    && (param('method') ?? one.method) === one.method);
  return route ? draw(route, page, ...rest) : absent();
};

function routeHead(route, { assessment, axis, route_timelines: timelines }) {
  const incidents = assessment.incidents.filter(hitsRoute(route)).slice(0, INCIDENTS_AT_FIRST);
  const points = timelines.find(sameRoute(route))?.points ?? [];
  const absent = 'The timeline of this route was left out.';
  return [
    el('p.eyebrow.muted', `A route of ${route.service}`),
    el('h1', routeName(route)),
    !source.live && source.narrowed() && el('p.notice.info', "This file's figures for a route cover all its hosts and times."),
    tiles(['Requests', number(route.requests), rate(route.requests_per_second)], ['p50', duration(route.p50_ns)], ['p99', duration(route.p99_ns)], ['Longest', duration(route.max_ns)],
      ...(route.failures == null ? [] : [['Failed', number(route.failures), `of ${number(route.with_status)} with a status`]])),
    route.open_requests > 0 && el('p.notice.info', inFlightText(route)),
    incidents.length > 0 && el('div.card.rows', incidents.map(incidentRow)),
    el('div.charts.wide-first',
      timeChart({
        title: 'The mean request, by part',
        axis, points, absent, format: duration, scale: 'stacked', since: assessment.changes.find(sameRoute(route))?.since_ns,
        series: PARTS.map((part) => ({ ...part, key: `${part.key}_ns` })),
      }),
      timeChart({ title: 'Slowest request', axis, points, absent, format: duration, series: [{ name: 'longest', colour: 'max', key: 'max_ns' }] }),
      timeChart({ title: 'Rate', axis, points, absent, format: rate, series: [{ name: 'requests', colour: 'p99', key: 'requests_per_second' }] })),
  ];
}

function stepTable(route, { assessment, requests }) {
  // An incident names its step but not the parent, so of several with that name the longest is marked.
  const longest = (name) => route.steps.filter((step) => step.name === name).sort((a, b) => b.elapsed_ns - a.elapsed_ns)[0];
  const name = (step) => {
    const chosen = step.name === param('step');
    const label = step.depth === 0 ? el('span', 'The whole request')
      : keyed(`${step.parent} ${step.name}`, link(here({ step: chosen ? null : step.name }), chosen ? 'a.chosen' : 'a', el('code', step.name)));
    label.style.marginLeft = `${Math.min(step.depth, 8)}em`;
    return [label, troublesOf(route, assessment.incidents).filter((one) => longest(one.step) === step).map(troubleBadge)];
  };
  const waits = requests.waits.filter(sameRoute(route)).filter((wait) => (param('step') ?? wait.step) === wait.step);
  return [
    card('Steps', route.steps.length === 0 ? 'Its requests have no spans inside them.' : 'Choose one to see where it waits, and to find it in the requests below.',
      table('steps', [
        { title: 'Step', cell: name },
        { title: 'Spans', number: true, cell: (step) => number(step.spans) },
        { title: 'Calls per request', number: true, cell: (step) => step.depth > 0 && step.calls_per_request.toFixed(2) },
        { title: 'Of the time', number: true, cell: (step) => percent(step.elapsed_ns / Math.max(1, route.elapsed_ns)) },
        ...LATENCY_COLUMNS().map((column) => ({ ...column, value: null })),
      ], [{ ...route, depth: 0, spans: route.requests }, ...route.steps])),
    waits.length > 0 ? waitList(waits) : param('step') != null && card('Where the steps wait', null, empty('No task dump was taken inside this step.')),
  ];
}

function routeRequests(route, { requests }) {
  const slowest = requests.slowest_requests.filter(sameRoute(route));
  return slowest.length > 0 && slowestRequests(slowest);
}

const absentRoute = () => el('div.card.verdict.unknown', el('h1', 'No request of this route is in this scope'),
  el('p', link(to('overview', { at: 'requests' }), 'a', 'See the other routes'), '.'));

const routeView = () => [
  section('route', ['route'], forRoute(routeHead, absentRoute)),
  section('steps', ['route'], forRoute(stepTable), ['step']),
  section('requests', ['route'], forRoute(routeRequests), ['step']),
  section('code', ['route', 'code'], forRoute((route, { assessment }, code) =>
    [heading('Its code', 'Stacks sampled inside its requests.'), codeGraphs(code, assessment.not_measured)]), FLAME_KEYS),
];
