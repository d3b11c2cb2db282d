// Two releases or periods, side by side.

import { address, during, go, here, param, timeRange, toCode, toRoute } from './address.js';
import { ask, shown } from './data.js';
import { badge, card, el, empty, joined, legend, link, longName, section, showing, tag, tiles, toolbar } from './elements.js';
import { flameGraph } from './flame-graph.js';
import { NOT_MEASURED, count, duration, isoTime, percent, rate, sentence } from './format.js';
import { routeName } from './incidents.js';
import { measure, table } from './table.js';

/** @import { Changes, ComparisonPage, Content, Difference, Parts, Place, Side, Status } from './types.js' */

const SIDES = /** @type {const} */ (['before', 'after']);
const MOST_SUGGESTIONS = 3;

/** @type {Record<string, string | undefined>} */
const TONES = { regressed: 'critical', improved: 'healthy', unchanged: 'healthy' };

/** @type {import('./flame-graph.js').Kind} */
const DIFFERENTIAL = {
  isDifferential: true,
  title: 'CPU, after against before',
  note: [legend([{ name: 'more', colour: 'more' }, { name: 'less', colour: 'less' }]), 'Width is the larger side, with the earlier one scaled to the same load.'],
  amount: (thousandths) => count(Math.round(thousandths / 1000), 'sample'),
};

/**
 * A side is terms of KEY=VALUE, with spaces or commas between them.
 * @param {string} text
 */
const termsOf = (text) => text.split(/[,\s]+(?=[^\s,=]+=)/).map((term) => term.trim()).filter(Boolean);

/** @type {(releases: Parts['releases'], status: Status) => Content} */
const sidesForm = ({ keys }, { newest_ns: newestNs }) => {
  /** @type {(before: string | string[], after: string | string[]) => string} */
  const compare = (before, after) => here({ before, after, zoom: null });
  /** @param {SubmitEvent} event */
  const onSubmit = (event) => {
    event.preventDefault();
    const form = new FormData(/** @type {HTMLFormElement} */ (event.currentTarget));
    go(compare(termsOf(String(form.get('before'))), termsOf(String(form.get('after')))));
  };
  const [fromNs, toNs] = timeRange();
  const middle = isoTime(1e9 * Math.round((Number.isFinite(fromNs) ? (fromNs + Math.min(toNs, newestNs ?? 0)) / 2 : (newestNs ?? 0) - 600e9) / 1e9));
  const suggestions = [
    ...keys.slice(0, MOST_SUGGESTIONS).map(({ key, choices }) => link(compare(`${key}=${choices.at(-2)}`, `${key}=${choices.at(-1)}`), `${key} ${choices.at(-2)} with ${choices.at(-1)}`)),
    link(compare(`to=${middle}`, `from=${middle}`), Number.isFinite(fromNs) ? 'the two halves of this time' : 'the last ten minutes with the time before'),
  ];
  return el('div.card',
    toolbar('Two releases or periods', "A key is host, boot_id, from, to, or any key of the segments' metadata. Both sides must lie in the time chosen above."),
    tag('form.sides', { onSubmit },
      SIDES.map((side) => el('label', sentence(side),
        tag('input', { name: side, ref: showing(address().getAll(side).join(' ')), placeholder: 'KEY=VALUE', required: true, spellcheck: false, list: 'releases' }))),
      el('button.primary', 'Compare'),
      tag('datalist', { id: 'releases' }, keys.flatMap(({ key, choices }) => choices.map((value) => tag('option', { value: `${key}=${value}` }))))),
    el('p.muted.more', 'Or compare ', joined(suggestions, ', or '), '.'));
};

/** @type {(change: Difference, value: number) => string} */
const measured = ({ unit }, value) => (unit === 'ns' ? duration(value) : unit === 'share' ? percent(value) : unit === 'per_second' ? rate(value) : value.toFixed(2));

/** @param {number} ratio */
const times = (ratio) => (ratio >= 1000 ? 'over 999×' : `${ratio.toFixed(2)}×`);

/** @type {(place: Place) => Changes} */
const scopeOf = ({ from_ns: fromNs, to_ns: toNs, hosts }) => ({ ...during(fromNs, toNs), ...(hosts.length > 0 && { host: hosts }) });

/**
 * Each side's figure leads to that side's own service, time and hosts.
 * @type {(name: string, changes: Difference[], places: Place[]) => Content}
 */
const measureTable = (name, changes, places) => {
  /** @type {(change: Difference, side: typeof SIDES[number], content: Content) => Content} */
  const onSide = ({ route, method, step, spawn_loc: spawnLoc, function: find }, side, content) => {
    const place = places.find((one) => one.is_after === (side === 'after'));
    return !place ? content : link(route != null && find == null ? toRoute({ service: place.service, route, method }, { step, ...scopeOf(place) })
      : toCode(place.service, side === 'after' ? spawnLoc : null, { route, find, ...scopeOf(place) }), content);
  };
  /** @param {Difference} change */
  const subject = (change) => onSide(change, 'after', joined([
    change.route != null && routeName({ ...change, service: '' }),
    ...[change.step, change.spawn_loc, change.function].map((text) => text != null && el('code', longName(text))),
    change.route == null && change.spawn_loc == null && 'all polls',
  ], ' › '));
  return table(name, [
    { title: 'What', cell: subject },
    { title: 'Measure', cell: (change) => change.metric.replaceAll('_', ' ').replace('cpu', 'CPU') },
    { title: 'Verdict', cell: (change) => badge(change.verdict, TONES[change.verdict] ?? 'unknown') },
    ...SIDES.map((side) => ({ title: sentence(side), isNumber: true, cell: (/** @type {Difference} */ change) => onSide(change, side, measured(change, change[side])) })),
    measure('Ratio', (change) => change.ratio, times),
    { title: '95% interval', isNumber: true, cell: ({ interval }) => el('span.muted', `${times(interval.low)} to ${times(interval.high)}`) },
  ], changes);
};

/** @param {ComparisonPage} page */
function result({ comparison: { verdict, before, after, load_ratio: load, changes, others, notes }, places, flame_graph: graph }) {
  /** @type {(label: string, side: Side) => [string, string, Content]} */
  const tile = (label, side) => [label, count(side.hosts, 'host'), [el('code', side.selector), ` · ${count(side.polls, 'poll')}`]];
  const worst = changes.find((change) => change.verdict === verdict);
  const headline = worst
    ? `${worst.step != null ? `The step ${worst.step} of ` : ''}${worst.route ?? worst.spawn_loc ?? 'All polls'} ${verdict}: `
      + `${worst.metric.replaceAll('_', ' ')} went from ${measured(worst, worst.before)} to ${measured(worst, worst.after)}`
    : verdict === 'unchanged' ? 'Nothing moved by more than noise and load explain' : 'The data cannot tell';
  const mixed = places.some((place) => place.mixed) && ' The sides ran at the same time, so a link shows some of both.';
  return [
    el(`div.card.verdict.${TONES[verdict] ?? 'unknown'}`, el('p.eyebrow', el('span.level', verdict)), el('h2', headline), notes.map((note) => el('p.muted', note))),
    tiles(tile('Before', before), tile('After', after), ['Load', load == null ? NOT_MEASURED : times(load), 'after, against before']),
    changes.length > 0 && card('What moved', ['By more than noise and load explain.', mixed], measureTable('changes', changes, places)),
    others.length > 0 && el('details.card', el('summary', count(others.length, 'other measure')), measureTable('others', others, places)),
    graph ? flameGraph(graph, DIFFERENTIAL, { absent: 'No CPU samples.' }) : load != null && card(DIFFERENTIAL.title, null, empty('A side has no CPU samples.')),
  ];
}

/** @param {Status} status */
export const compareView = (status) => [
  section('sides', el('h1', 'Compare'), shown(ask('releases'), (releases) => sidesForm(releases, status))),
  section('comparison', SIDES.every(param)
    && shown(ask('compare', { route: param('route'), before: address().getAll('before'), after: address().getAll('after') }), result)),
];
