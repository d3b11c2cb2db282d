// Routes and single requests.

const PARTS = [
  { key: 'running', name: 'running' },
  { key: 'delay', name: 'waiting for a worker' },
  { key: 'waiting', name: 'waiting for something else' },
  { key: 'unknown', name: 'not measured' },
].map((part) => ({ ...part, colour: part.key === 'unknown' ? 'unmeasured' : part.key }));

/** A bar split into the four parts. `suffix` completes their keys in the row. */
function partsBar(row, suffix) {
  const total = PARTS.reduce((sum, { key }) => sum + row[key + suffix], 0) || 1;
  const parts = PARTS.map((part) => ({ ...part, share: row[part.key + suffix] / total })).filter(({ share }) => share > 0);
  const words = parts.map(({ name, share }) => `${percent(share)} ${name}`).join(', ');
  return set(titled(el('span.parts', parts.map(({ colour: fillColour, share }) => {
    const piece = el('i');
    set(piece.style, { flexGrow: 1000 * share, background: `var(--${fillColour})` });
    return piece;
  })), words), { role: 'img', ariaLabel: words });
}

const LATENCY_COLUMNS = () => [
  measure('p50', 'p50_ns'),
  { ...measure('p99', 'p99_ns'), cell: (row) => [measure('p99', 'p99_ns').cell(row), row.open_requests > 0 && titled(badge(`${number(row.open_requests)} in flight`, 'info'), inFlightText(row))] },
  { title: 'Where the time went', cell: (row) => row.running_share != null && partsBar(row, '_share') },
  ...[['Running', 'running'], ['For a worker', 'delay'], ['Waiting', 'waiting'], ['Not measured', 'unknown']]
    .map(([title, key]) => measure(title, `${key}_share`, (share) => el(share < 0.005 ? 'span.muted' : 'span', `${Math.round(100 * share)}%`))),
];

// Incidents and waits know no method, and bear on all.
const sameRoute = (a) => (b) => a.service === b.service && a.route === b.route && (a.method == null || b.method == null || a.method === b.method);
const TROUBLES = { route_slower: 'slower', route_failing: 'failing', requests_hung: 'hung' };
const withEffects = (incident) => [incident, ...incident.effects];
const hitsRoute = (route) => (incident) => withEffects(incident).some(sameRoute(route));
const troublesOf = (route, incidents) => incidents.flatMap(withEffects).filter((one) => one.kind in TROUBLES && sameRoute(route)(one));
const troubleBadge = ({ kind, severity }) => badge(TROUBLES[kind], severity);
const routeName = ({ method, route }) => [method != null && el('span.muted', `${method} `), el('code', route)];
const inFlightText = (route) => `These figures leave out ${count(route.open_requests, 'request')} still in flight`
  + `${route.open_step != null ? `, most in ${route.open_step}` : ''}, the oldest since ${moment(route.oldest_open_ns)}.`;
const rate = (perSecond) => `${perSecond >= 100 ? number(Math.round(perSecond)) : Number(perSecond.toPrecision(3))}/s`;

function routeTable({ routes, incidents, spans_dropped: dropped }) {
  const MOST_ROUTES = 200;
  const name = (row) => [link(toRoute(row), 'a', routeName(row)), troublesOf(row, incidents).map(troubleBadge)];
  return card('Routes',
    [legend(PARTS), routes.length > MOST_ROUTES && ` The busiest ${MOST_ROUTES} of ${number(routes.length)}.`,
      dropped > 0 && ` There are too many names: ${count(dropped, 'span')} could not be counted.`],
    table('routes', [
      { title: 'Route', value: (row) => row.route, cell: name },
      routes.some((row) => row.service !== routes[0].service) && { title: 'Service', value: (row) => row.service, cell: (row) => row.service },
      measure('Rate', 'requests_per_second', rate),
      routes.some((row) => row.failures != null) && measure('Failed', 'failures', number),
      ...LATENCY_COLUMNS(),
    ], routes.slice(0, MOST_ROUTES)));
}

/** Rows of a label, bars in a track, and a figure. */
const lane = (label, bars, figure, selector = '') => el(`div.lane.${selector}`, el('div', label), el('div.track', bars), el('span.number', figure));

function heldUpText({ own, duration_ns: ns, worker_id: worker, route, function: name }) {
  return [
    own ? `Its own poll held worker ${worker} for ${duration(ns)}` : `It waited while another task's poll held worker ${worker} for ${duration(ns)}`,
    !own && route != null && [' in ', el('code', route)], name != null && [', in ', el('code', name)], '.',
  ];
}

function waterfall(request) {
  const { spans, held_up_by: poll } = request;
  const beforeNs = spans[0]?.start_delay_ns ?? 0;
  const wholeNs = beforeNs + Math.max(1, ...spans.map((span) => span.offset_ns + span.elapsed_ns));
  const bar = (element, offsetNs, ns) => placed(element, (beforeNs + offsetNs) / wholeNs, ns / wholeNs);
  const spanLane = (span) => {
    const label = titled(el('code', span.name, span.role === 'background' && ' (background)'), span.name);
    label.style.paddingLeft = `${Math.min(span.depth, 8)}em`;
    const attributes = Object.entries(span.attributes);
    return [
      lane(label, bar(partsBar(span, '_ns'), span.offset_ns, span.elapsed_ns), duration(span.elapsed_ns), span.name === param('step') ? 'chosen' : ''),
      10 * span.waited_ns >= request.elapsed_ns && el('p.attributes', el('span', el('span.muted', `waited ${duration(span.waited_ns)} for `), span.waited_for)),
      attributes.length > 0 && el('p.attributes', attributes.map(([key, value]) => el('span', el('span.muted', `${key} `), value))),
    ];
  };
  return el('div.waterfall',
    poll && el('p.notice.critical', heldUpText(poll)),
    poll && lane('long poll', bar(el('i.poll.long'), poll.offset_ns, poll.duration_ns), duration(poll.duration_ns)),
    beforeNs > wholeNs / 100 && lane('before its first poll', bar(el('i.ready'), -beforeNs, beforeNs), duration(beforeNs)),
    spans.map(spanLane),
    request.span_count > spans.length && el('p.muted', `${count(request.span_count - spans.length, 'more span')} left out.`));
}

function slowestRequests(requests) {
  const idOf = (request) => hash(`${request.host} ${request.start_ns} ${request.elapsed_ns}`);
  const opened = param('request') ?? idOf(requests[0]);
  return card('Slowest requests', 'A bar shows how much of a span each part took, and not in which order.',
    requests.map((request) => {
      const summary = keyed(idOf(request), el('summary', el('b', duration(request.elapsed_ns)), routeName(request),
        request.failed && badge(request.status ?? 'failed', 'critical'),
        request.held_up_by && (request.held_up_by.own ? badge('long poll', 'critical') : badge('held up', 'warning')), el('span.muted', `${request.host} · ${dateTime(request.start_ns)}`)));
      const details = set(el('details.request', summary, waterfall(request)), { open: idOf(request) === opened });
      summary.onclick = () => remember({ request: details.open ? 'none' : idOf(request) });
      return details;
    }));
}

function waitList(waits) {
  return card('Where the steps wait', 'From task dumps: what the task awaited inside the step.',
    waits.map((wait, i) => el('div.wait',
      el('p', el('code.strong', wait.step), ' awaits ', el('code', wait.awaits), wait.function != null && [' in ', el('code', wait.function)],
        el('span.muted', ` · ${count(wait.dumps, 'dump')}, ${percent(wait.share)} of the step's`)),
      stackOf(`wait ${i}`, wait.stack))));
}
