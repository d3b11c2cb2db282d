// One incident: what happened, where and when, what the workers did meanwhile, and its code.

const MOST_WORKER_LANES = 16;

const viewerLink = (href, text) => href && set(link(href, 'a', text), { target: '_blank', rel: 'noreferrer' });

const waitedForText = ({ name, share, awaits }) => [el('code.strong', name),
  share == null ? ', by who stopped first' : `, ${percent(share)} of the lost time`, awaits != null && ['. Task dumps there await ', el('code', awaits)]];

function incidentHead({ incident, axis, details, attention }) {
  const active = new Set(details.active_slots);
  const slots = slotsInRange(axis);
  const facts = [
    ['Function', incident.function != null && el('code.strong', incident.function)],
    ['Called from', callersOf(incident) && el('code', callersOf(incident))],
    ['Waited for', incident.waited_for != null && waitedForText(incident.waited_for)],
    ['Culprit', incident.waited_for == null && incident.culprit != null && [el('code', incident.culprit), incident.culprit_route != null && [' in ', el('code', incident.culprit_route)]]],
    ['Route', incident.route != null && link(toRoute(incident, { step: incident.step }), 'a', routeName(incident))],
    ['Step', incident.step != null && el('code', incident.step)],
    ['Spawned at', incident.location != null && titled(el('code', incident.location), incident.spawn_loc)],
    ['Runtime', incident.runtime],
    ['When', `${period(incident.since_ns, incident.until_ns)}, ${stateOf(incident)}`],
  ].filter(([, value]) => value);
  return [
    el(`div.card.verdict.${incident.severity}`,
      el('p.eyebrow', joined([el('span.level', incident.severity), incident.title, BLAME[incident.blame] && `Blame: ${BLAME[incident.blame]}`])),
      el('h1', headlineOf(incident, isStillStuck(incident, attention))),
      el('dl', facts.map(([label, value]) => [el('dt.muted', label), el('dd', value)])),
      slots.length > 0 && [
        set(el('div.activity', slots.map((slot) => el(active.has(slot) ? 'i.active' : 'i'))), { role: 'img', ariaLabel: 'When it went on' }),
        el('div.ticks.muted', el('span', dateTime(slotStart(axis, slots[0]))), el('span', clock(slotStart(axis, slots.at(-1) + 1))))]),
    tiles(...incidentFigures(incident).map(([label, value]) => [label[0].toUpperCase() + label.slice(1), value])),
    card('What happened, and what to try', 'The worst window on each of the worst hosts. The figures above cover all of them.',
      details.examples.map((example) => el('div.example',
        el('p', joined([el('b', example.host), el('span.muted', dateTime(example.start_ns)), viewerLink(example.link, "dial9's viewer ↗")])),
        el('p.message', example.message),
        stackOf(`example ${example.host}`, example.stack)))),
    incident.effects.length > 0 && card('Effects', 'These end when their cause does.',
      incident.effects.map((effect) => el('p.effect', badge(effect.severity, effect.severity), ' ',
        effect.route != null ? link(toRoute(effect, { step: effect.step }), 'a', effect.headline) : effect.headline))),
  ];
}

function workerTimeline({ incident, evidence: { workers: timeline }, details }) {
  const { length_ns: lengthNs, margin_ns: marginNs, polls, requests } = timeline;
  const heldUp = timeline.held_up.filter((poll) => !requests.some((request) => request.ready_at_ns + request.delay_ns === poll.at_ns));
  const thinned = timeline.poll_count > polls.length;
  const wholeNs = lengthNs + 2 * marginNs;
  const bar = (selector, atNs, ns, title) => titled(placed(el(selector), (atNs + marginNs) / wholeNs, ns / wholeNs), `${title} · ${duration(ns)}`);
  const band = () => bar('i.example-band', 0, lengthNs, 'The example');
  const place = (poll) => poll.location ?? '(unknown location)';
  const isExample = (poll) => poll.worker === timeline.worker && poll.at_ns <= 0 && poll.at_ns + poll.duration_ns >= lengthNs;
  const pollBar = (poll) => bar(isExample(poll) ? 'i.poll.long' : 'i.poll', poll.at_ns, poll.duration_ns, place(poll));
  const workers = [...new Set([timeline.worker, ...polls.map((poll) => poll.worker), ...timeline.workers])].filter((worker) => worker != null);
  const workerLane = (worker) => {
    const own = polls.filter((poll) => poll.worker === worker);
    // A poll that has not ended has no row.
    const open = worker === timeline.worker && timeline.is_poll && !own.some(isExample) && bar('i.poll.long', 0, lengthNs, 'The example');
    return lane(`worker ${worker}`, [band(), open, own.map(pollBar)], !thinned && count(own.length + Boolean(open), 'poll'));
  };
  const viewer = details.examples[0].link;
  return card(`The workers of ${timeline.host} around the worst example`,
    legend([{ name: 'the example', colour: 'critical' }, { name: 'polls', colour: 'running' }, { name: 'waiting for a worker', colour: 'delay' },
      ...(requests.length > 0 ? [{ name: 'request', colour: 'unmeasured' }] : [])]),
    el('div.waterfall.workers',
      lane(null, placed(el('div.ticks.muted', el('span', isoTime(timeline.start_ns).slice(11, -1)), el('span', `+${duration(lengthNs)}`)),
        marginNs / wholeNs, lengthNs / wholeNs), null, 'scale'),
      workers.slice(0, MOST_WORKER_LANES).sort((a, b) => a - b).map(workerLane),
      requests.length > 0 && el('h4', 'Requests that were held up meanwhile'),
      requests.map((request) => lane(link(toRoute({ service: param('service'), route: request.route }), 'a', el('code', request.route)), [band(),
        bar('i.span', request.at_ns, request.elapsed_ns, request.route),
        bar('i.ready', request.ready_at_ns, request.delay_ns, 'Held up')], duration(request.delay_ns))),
      heldUp.length > 0 && el('h4', requests.length > 0 ? 'Other polls that waited meanwhile' : 'Polls that waited meanwhile'),
      heldUp.map((poll) => lane(longName(place(poll)),
        [band(), bar('i.ready', poll.at_ns - poll.delay_ns, poll.delay_ns, 'Ready'), pollBar(poll)], duration(poll.delay_ns)))),
    el('p.muted.more',
      timeline.held_up.length + requests.length === 0 && 'No stored poll was measured to wait a millisecond meanwhile. ',
      incident.longest_stall_ns > 0 && 'While no worker drives I/O and timers, tasks are not even woken, so only requests show that wait. ',
      workers.length > MOST_WORKER_LANES && `${count(workers.length - MOST_WORKER_LANES, 'more worker')} left out. `,
      thinned && `Only the longest ${number(polls.length)} of ${count(timeline.poll_count, 'poll')} are drawn, so a gap may not be idle time. `,
      timeline.notable && 'These segments were read with --detail notable, which keeps only the longest polls and delays and the slowest requests: a gap here is not idle time. ',
      viewer ? viewerLink(viewer, "See every event in dial9's viewer ↗") : "With --viewer-url, this links to every event in dial9's viewer."));
}

function incidentHosts({ incident, hosts }) {
  return card('Hosts', incident.host_count > hosts.length && `The worst ${hosts.length} of ${number(incident.host_count)}.`,
    table('incident hosts', [
      { title: 'Host', value: (row) => row.host, cell: (row) => link(toHost({ ...row, service: incident.service }), 'a', row.host) },
      { title: 'Worst', number: true, cell: (row) => row.worst },
      measure('Occurrences', 'occurrences', number), measure('Since', 'since_ns', dateTime), measure('Last seen', 'until_ns', dateTime),
    ], hosts));
}

function incidentCode({ incident, evidence: { code }, not_measured: blindSpots }) {
  const waits = incident.cause === 'off_cpu' || incident.kind === 'lock_contention';
  const first = incident.unit === 'bytes' ? ['heap'] : waits ? ['blocked', 'switches'] : ['on_cpu'];
  return [heading('Its code', "Stacks from this incident's hosts, time, route and spawn location."), codeGraphs(code, blindSpots, { first, suspect: incident.function })];
}

function absentIncident() {
  return el('div.card.verdict.unknown', el('h1', 'This incident is not in this scope'),
    el('p', source.live && 'An alert is sent before its rows are stored, which takes up to a checkpoint. This page keeps looking. ',
      link(to('overview'), 'a', 'See the other incidents'), '.'));
}

const incidentView = () => [
  section('incident', ['incident'], (page) => (page.incident ? incidentHead(page) : absentIncident())),
  section('workers', ['incident'], (page) => page.incident && (page.evidence ? page.evidence.workers && workerTimeline(page)
    : el('p.notice.info', 'A file has the timeline and the flame graph of its first incidents only. Narrow the report to see those of this one.'))),
  section('code', ['incident'], (page) => page.evidence?.code && incidentCode(page), FLAME_KEYS),
  section('hosts', ['incident'], (page) => page.incident && incidentHosts(page)),
];
