// Lays the report out, section by section.

const INCIDENTS_AT_FIRST = 8;

function showOverview() {
  const { assessment: { verdict, coverage: read, not_measured: blindSpots }, totals, notes } = report;
  const gaps = [...read.damage, ...blindSpots.map((spot) => `Not measured: ${spot.what}. To see it, ${spot.remedy}.`)];
  document.title = printable(`${verdict.headline} · pollwatch`);
  $('#verdict').classList.add(verdict.level);
  fill($('#verdict h1'), verdict.headline);
  fill($('#verdict .detail'), `Blame: ${verdict.blame}`);
  fill($('#source'), report.source);
  if (totals.hosts === 0) {
    
    ['nav', '#completeness', '#problems', '#when', '#code'].forEach((part) => { $(part).style.display = 'none'; });
    return;
  }
  fill($('#scope'), [
    totals.services.length > 4 ? count(totals.services.length, 'service') : totals.services.join(', '),
    count(totals.hosts, 'host'),
    count(totals.processes, 'process'),
    totals.from_ns != null && `${dateTime(totals.from_ns)} to ${dateTime(totals.to_ns)} UTC`,
  ].filter(Boolean).join(' · '));

  const tile = (label, value, note) => el('div.card', el('span.muted', label), el('b', value), el('span.muted', note));
  const longest = (ns) => ns != null && `longest ${duration(ns)}`;
  const coverage = (part, whole, noun) => whole > 0 && `measured on ${Math.round((100 * part) / whole)}% of ${noun}`;
  fill($('#tiles'),
    tile('Polls', totals.polls.toLocaleString('en-US', { notation: totals.polls < 1e8 ? 'standard' : 'compact', maximumFractionDigits: 1 }),
      `from ${count(totals.segments, 'segment')}`),
    tile('Poll duration, p99', duration(totals.p99_duration_ns), longest(totals.max_duration_ns)),
    tile('Scheduling delay, p99', duration(totals.p99_delay_ns), coverage(totals.measured_polls, totals.polls, 'polls')),
    tile('Busy share', percent(totals.busy_share), totals.observed_ns != null && `of ${duration(totals.observed_ns)} of worker time`),
    tile('Kernel wait, mean', duration(totals.mean_kernel_wait_ns), coverage(totals.kernel_wait_readings, totals.unparks, 'unparks')));

  const completeness = $('#completeness');
  completeness.open = read.damaged > 0 || read.segments.missing > 0;
  completeness.classList.add(completeness.open ? 'warning' : 'healthy');
  fill($('#completeness summary'), 'How complete is the data? ',
    el('b', gaps.length > 0 ? count(gaps.length, 'blind spot') : 'No segment is missing or damaged'),
    notes.length > 0 && el('span.muted', ` · ${count(notes.length, 'note')} on what was measured and kept`));
  fill($('#completeness ul'), gaps.map((gap) => el('li', gap)), notes.map((note) => el('li.muted', note)));
}

function exampleOf(example) {
  const link = example.link && Object.assign(el('a', 'Open in the viewer ↗'), { href: example.link, target: '_blank', rel: 'noreferrer' });
  const stack = el('pre');
  stack.textContent = example.stack.map(printable).join('\n');
  return el('div.example',
    el('p', el('b', example.host), el('span.muted', ` · ${dateTime(example.start_ns)} · ${example.worst}`), link),
    el('p', example.message),
    example.stack.length > 0 && el('details', el('summary.muted', 'Stack, innermost first'), stack));
}

function incidentCard(incident, index) {
  const others = incident.host_count - 1;
  const { active_slots: activeSlots, examples } = report.details[index];
  const active = new Set(activeSlots);
  const figures = [
    ['worst', examples[0].worst],
    ['occurrences', number(incident.occurrences)],
    incident.longest_stall_ns > 0 && ['longest stall', duration(incident.longest_stall_ns)],
    incident.others_waited_ns > 0 && ['others waited', duration(incident.others_waited_ns)],
    incident.worker_lost_ns != null && ['worker time lost', duration(incident.worker_lost_ns)],
  ].filter(Boolean);
  const activity = el('div.activity', Array.from({ length: report.axis.slots }, (_, slot) => el(active.has(slot) ? 'i.active' : 'i')));
  activity.title = `Seen from ${dateTime(incident.since_ns)} to ${dateTime(incident.until_ns)}`;
  const subject = [
    incident.route != null && [el('code', incident.route)],
    incident.function != null && [el('code', incident.function)],
    incident.spawn_loc != null && ['spawned at ', el('code', incident.spawn_loc)],
    incident.spawn_loc == null && incident.runtime != null && [`runtime ${incident.runtime}`],
    [`since ${dateTime(incident.since_ns).slice(report.axis.slots * report.axis.step_ns > 86400e9 ? 0 : 11)}`],
  ].filter(Boolean).flatMap((part, i) => (i === 0 ? part : [' · ', ...part]));
  const card = el('details.incident.card',
    el('summary',
      el('span.rank', String(index + 1)),
      el('div',
        el('h3', incident.title,
          el('span', ` on ${hostName({ service: incident.service, host: incident.hosts[0] })}`, others > 0 && ` and ${count(others, 'more host')}`),
          el('span.badge', incident.severity)),
        el('p.subject.muted', subject)),
      el('div.figures', figures.map(([label, value]) => el('div', el('b', value), label)), activity)),
    examples.map(exampleOf),
    incident.hosts.length > examples.length && el('p.example.muted',
      `Also on ${incident.hosts.slice(examples.length).join(', ')}`,
      incident.host_count > incident.hosts.length && ` and ${number(incident.host_count - incident.hosts.length)} more`));
  card.classList.add(incident.severity);
  card.open = index === 0;
  return card;
}

function showIncidents(list) {
  const total = report.assessment.incidents.length;
  const ranked = report.assessment.incidents.slice(0, report.details.length);
  const cards = ranked.map(incidentCard);
  const rest = total > ranked.length && el('p.more.muted', `${count(total - ranked.length, 'lesser incident')} left out. The table findings has them all.`);
  if (cards.length === 0) {
    fill(list, el('p.card.empty', 'No findings.'));
  } else if (cards.length <= INCIDENTS_AT_FIRST) {
    fill(list, cards);
  } else {
    fill(list, cards.slice(0, INCIDENTS_AT_FIRST),
      button(`Show ${number(cards.length - INCIDENTS_AT_FIRST)} more`, () => fill(list, cards, rest), 'button.more'));
  }
}

function showOutliers(card) {
  const { hosts, total } = report.outliers;
  const column = (title, key) => ({ title, cell: (row) => row[key], number: key !== 'measure' });
  fill(card,
    toolbar('Hosts that stand out', ['At least three times the median host of their service.',
      total > hosts.length && ` The first ${hosts.length} of ${number(total)}.`]),
    hosts.length === 0
      ? el('p.empty', report.totals.hosts < 3 ? 'It takes three hosts to tell.' : 'None.')
      : table([{ title: 'Host', cell: hostName }, column('By', 'measure'), column('Value', 'value'),
        column('Median host', 'median'), column('Ratio', 'ratio')], hosts));
}

function showLocations(card, zooms) {
  const { busiest, total } = report.locations;
  if (busiest.length === 0) {
    fill(card, el('h3', 'Spawn locations'), el('p.empty', 'No polls were recorded.'));
    return;
  }
  const mostBusy = Math.max(1, ...busiest.map((row) => row.busy_ns));
  const measure = (title, key, format = duration) =>
    ({ title, number: true, value: (row) => row[key], cell: (row) => (row[key] == null ? el('span.muted', NOT_MEASURED) : format(row[key])) });
  const busy = measure('Busy', 'busy_ns', (ns) => {
    const bar = el('i');
    bar.style.width = `${(100 * ns) / mostBusy}%`;
    return [duration(ns), el('span.bar', bar)];
  });
  const location = (row) => {
    const name = el('code', row.spawn_loc ?? '(unknown location)');
    return zooms.has(row.spawn_loc) ? button(name, zooms.get(row.spawn_loc), 'button.link') : name;
  };
  fill(card,
    toolbar('Spawn locations', ['Click one to see its stacks.', total > busiest.length
      && ` Of ${number(total)}, these are the busiest and those with the longest polls.`]),
    table([
      { title: 'Spawned at', value: (row) => row.spawn_loc, cell: location },
      report.totals.services.length > 1 && { title: 'Service', value: (row) => row.service, cell: (row) => row.service },
      measure('Polls', 'polls', number), busy,
      measure('p50', 'p50_duration_ns'), measure('p99', 'p99_duration_ns'), measure('Longest', 'max_duration_ns'),
      measure('p99 delay', 'p99_delay_ns'), measure('Longest delay', 'max_delay_ns'),
    ].filter(Boolean), busiest, busy));
}

function showCode() {
  const onCpu = showFlameGraph($('#on-cpu'), report.on_cpu,
    { title: 'On CPU', note: 'Width is CPU samples.', noun: 'sample', absent: 'No CPU samples were recorded.' });
  const offCpu = showFlameGraph($('#off-cpu'), report.off_cpu, {
    title: 'Off CPU, inside polls',
    note: 'Width is context switches, not time. Idle parking is left out.',
    noun: 'sample',
    absent: 'No context switch was sampled inside a poll.',
  });
  showLocations($('#locations'), new Map([...offCpu, ...onCpu]));
}

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? 'dark' : 'light';
  redraws.forEach((draw) => draw());
}

const systemDark = matchMedia('(prefers-color-scheme: dark)');
setTheme(systemDark.matches);
systemDark.onchange = () => setTheme(systemDark.matches);
$('#theme').onclick = () => setTheme(document.documentElement.dataset.theme !== 'dark');
addEventListener('resize', () => redraws.forEach((draw) => draw()));

showOverview();
showIncidents($('#incidents'));
fill($('#axis-note'), report.axis.slots > 0 && `Each point and cell covers ${roundDuration(report.axis.step_ns)}.`);
showCharts($('#charts'));
showHeatMap($('#heat-map'));
showOutliers($('#outliers'));
showCode();
