// One incident: its symptom, the path to its cause, its effects and hosts, an example, and the evidence.

import { IS_FILE, here, param, to, toCode, toHost, toRoute, toService } from './address.js';
import { deployMarks, timeChart } from './charts.js';
import { ask, shown } from './data.js';
import { badge, card, el, heading, joined, link, message, section, stackOf, tag, tiles } from './elements.js';
import { GRAPHS, flameGraph } from './flame-graph.js';
import { bytes, duration, moment, number, percent, sentence, withMoments } from './format.js';
import { BLAME, TROUBLES, blindSpotText, harmOf, headlineText, hostStates, routeLink, stateOf } from './incidents.js';
import { pathOf } from './path.js';
import { measure, table } from './table.js';
import { requestTitle, waterfall } from './waterfall.js';
import { viewerLink, workerTimeline } from './workers.js';

/** @import { Content, Evidence, Incident, IncidentPage, Status, Weighed } from './types.js' */

const MOST_STATES = 3;

/** @type {Record<string, ((value: number) => string) | undefined>} */
const FORMATS = { ns: duration, bytes, share: percent };

/** @type {(page: IncidentPage, status: Status) => Content} */
const incidentHead = ({ incident, attention, at_ns: atNs }, status) => {
  const { service, state, function: name, location } = incident;
  const isPast = state !== 'ended' && atNs != null && atNs < (status.now_ns ?? 0) && param('to') != null;
  /** @type {[label: string, value: Content][]} */
  const facts = [
    ['When', [`since ${moment(incident.since_ns)}, `, el('b', stateOf(incident)),
      isPast && [` as of ${moment(atNs)}. `, link(here({ to: null }), 'See how it stands now')]]],
    ['Service', link(toService(service), service)],
    ['Route', incident.route != null && [routeLink(incident), incident.step != null && [', in ', el('code', incident.step)]]],
    ['Function', name != null && [link(toCode(service, incident.spawn_loc, { find: name, graph: incident.unit === 'bytes' ? 'heap' : incident.cause === 'off_cpu' ? 'blocked' : null }), el('code', name)),
      incident.callers.map((caller) => [' from ', el('code', caller)])]],
    ['Spawned at', location != null && tag('a', { href: toCode(service, incident.spawn_loc), title: incident.spawn_loc }, el('code', location))],
    ['Runtime', incident.runtime],
  ];
  return [
    el(`div.card.verdict.${state === 'ended' ? 'recovered' : incident.severity}`,
      el('p.eyebrow', joined([el('span.level', state === 'ended' ? `${incident.severity}, ended` : incident.severity), incident.title, BLAME[incident.blame] && `Blame: ${BLAME[incident.blame]}`])),
      el('h1', headlineText(incident.headline)),
      el('dl', facts.filter(([, value]) => value).map(([label, value]) => [el('dt.muted', label), el('dd', value)])),
      hostStates(attention.slice(0, MOST_STATES), attention.length)),
    tiles(...harmOf(incident).map(/** @returns {[string, string]} */ ([label, value]) => [sentence(label), value])),
  ];
};

/** @type {(page: IncidentPage, evidence: Evidence) => Content} */
const symptomChart = ({ incident, deploys }, { host, symptom: { title, unit, axis, lines } }) => timeChart({
  title: `${title}${incident.kind in TROUBLES ? `, ${incident.route}` : ''}${host == null ? '' : `, on ${host}${incident.host_count > 1 ? ', its worst host' : ''}`}`,
  axis,
  format: FORMATS[unit] ?? number,
  scale: unit === 'ns' && lines.length > 1 ? 'log' : undefined,
  lines: lines.map((line, i) => ({ ...line, colour: i === 0 ? 'p99' : 'p50' })),
  marks: [{ atNs: Math.max(axis.start_ns, incident.since_ns), label: 'onset', colour: 'critical' },
    ...(incident.state === 'ended' ? [{ atNs: incident.until_ns, label: 'end', colour: 'healthy' }] : []), ...deployMarks(deploys)],
  target: (time) => to(incident.route == null ? 'overview' : 'route', { ...time, service: incident.service, host, route: incident.route, method: incident.method }),
});

/** @param {Incident} incident */
const effectsCard = ({ effects }) => effects.length > 0 && card('Effects', 'These end when their cause does.',
  effects.map((effect) => el('p.effect', badge(effect.severity, effect.severity), ' ', effect.route != null ? link(toRoute(effect, { step: effect.step }), withMoments(effect.headline)) : withMoments(effect.headline))));

/** @param {IncidentPage} page */
const hostsCard = ({ incident, hosts }) => card('Hosts', incident.host_count > hosts.length && `The worst ${hosts.length} of ${number(incident.host_count)}.`,
  table('hosts', [
    { title: 'Host', value: (row) => row.host, cell: (row) => link(toHost({ ...row, service: incident.service }), row.host) },
    { title: 'Worst', isNumber: true, cell: (row) => row.worst },
    measure('Occurrences', (row) => row.occurrences, number), measure('Since', (row) => row.since_ns, moment), measure('Last seen', (row) => row.until_ns, moment),
  ], hosts));

/** @param {Weighed[]} rules */
const rulesCard = (rules) => card('Why it was raised', rules.length === 0 ? 'No rule was stored, since a release before 0.3 found it.' : 'The figures of its worst finding, as report --explain prints them.',
  rules.map(({ rule, meaning, figures }) => el('div.rule', el('p.message', el('code.strong', rule), ' ', meaning),
    figures.length > 0 && table('figures', [
      { title: 'Figure', cell: (row) => [badge(row.met ? 'met' : 'not met', row.met ? 'info' : 'unknown'), ' ', el('code', row.name)] },
      { title: 'Seen', isNumber: true, cell: (row) => row.seen },
      { title: 'Limit', cell: (row) => el('span.muted', row.limit) },
    ], figures))));

/** @type {(page: IncidentPage, evidence: Evidence) => Content} */
const codeOf = ({ incident, not_measured: blindSpots }, { code, host }) => {
  const kind = GRAPHS[code?.graph ?? ''] ?? GRAPHS.on_cpu;
  const spot = blindSpots.find(({ name }) => name === kind.blindSpot);
  return code && [heading('Its code', `Stacks from its time, route and spawn location${host == null ? '' : `, on ${host}`}.`),
    flameGraph(code.flames, kind, { suspect: incident.function, absent: spot ? blindSpotText(spot) : 'No CPU samples were recorded here.' })];
};

/** @type {(page: IncidentPage, status: Status) => Content} */
const story = (page, status) => {
  const { incident, evidence } = page;
  return [
    section('incident', incidentHead(page, status)),
    section('symptom', evidence ? symptomChart(page, evidence)
      : el('p.notice.info', 'A file has the charts and the example of its first incidents only. Narrow the report to see those of this one.')),
    section('path', pathOf(incident)),
    section('advice', card('What happened, and what to try', 'In its worst window. The figures above cover all of them.',
      el('p.message', withMoments(incident.message)), evidence?.link && el('p', viewerLink(evidence.link, "Open it in dial9's viewer ↗")), stackOf(evidence?.stack ?? []))),
    section('effects', effectsCard(incident)),
    section('example', evidence?.request && card('One of its requests', null, el('p.request-title', requestTitle(evidence.request)), waterfall(evidence.request))),
    section('workers', evidence?.workers && workerTimeline(incident, evidence.workers, evidence.link)),
    section('code', evidence && codeOf(page, evidence)),
    section('hosts', hostsCard(page)),
    section('rules', rulesCard(page.rules)),
  ];
};

/** @param {Status} status */
export const incidentView = (status) => shown(ask('incident', { incident: param('incident') }), (page) => (page.incident ? story(page, status)
  : message(IS_FILE ? 'This incident is not in this file' : 'This incident is not stored',
    !IS_FILE && 'If its alert has only just come, its rows follow within a checkpoint, and this page will show them. An old one may have expired. ',
    link(to('overview'), 'See the other incidents'), '.')));
