// Two releases or periods, side by side.

const OUTCOME_TONES = { regressed: 'critical', improved: 'healthy', unchanged: 'healthy', inconclusive: 'unknown' };

/** A side is terms of KEY=VALUE, as on the command line, with commas between them. */
function compareForm(releases, { services, newest_ns: newestNs }) {
  const compare = (before, after) => here({ before, after, zoom: null });
  const terms = (input) => input.value.split(/,\s*(?=[^,=]+=)/).map((term) => term.trim()).filter(Boolean);
  const inputs = ['before', 'after'].map((side) => keyed(side, set(el('input'), {
    name: side, value: address().getAll(side).join(', '), placeholder: 'KEY=VALUE', required: true, spellcheck: false,
  })));
  const known = set(el('datalist', releases.flatMap(({ key, choices }) => choices.map((value) => set(el('option'), { value: `${key}=${value}` })))), { id: 'releases' });
  inputs.forEach((input) => input.setAttribute('list', known.id));
  const form = el('form.sides', el('label', 'Before', inputs[0]), el('label', 'After', inputs[1]), el('button.primary', 'Compare'), known);
  form.onsubmit = (event) => {
    event.preventDefault();
    go(compare(...inputs.map(terms)));
  };
  const [fromNs, toNs] = timeRange();
  const middle = isoTime(1e9 * Math.round((Number.isFinite(fromNs) ? (fromNs + Math.min(toNs, newestNs)) / 2 : newestNs - 600e9) / 1e9));
  const suggestions = [
    ...releases.slice(0, 3).map(({ key, choices }) =>
      link(compare(`${key}=${choices.at(-2)}`, `${key}=${choices.at(-1)}`), 'a', `${key} ${choices.at(-2)} with ${choices.at(-1)}`)),
    link(compare(`to=${middle}`, `from=${middle}`), 'a', Number.isFinite(fromNs) ? 'the two halves of this time' : 'the last ten minutes with the time before'),
  ];
  return el('div.card',
    toolbar('Compare two releases or periods', "A key is host, boot_id, from, to, or any key of the segments' metadata. Both sides must lie in the time chosen above.",
      services.length > 1 && choice('Service', [['', 'Choose a service'], ...services.map((name) => [name, name])], param('service'), (service) => go(here({ service: service || null })))),
    form, el('p.muted.more', 'Or compare ', joined(suggestions, ', or '), '.'));
}

function measured({ unit }, value) {
  return unit === 'ns' ? duration(value) : unit === 'share' ? percent(value) : unit === 'per_second' ? rate(value) : value.toFixed(2);
}

function measureTable(name, changes) {
  const subject = (change) => joined([
    change.route != null && link(toRoute({ service: param('service'), route: change.route, method: change.method }, { step: change.step }), 'a', routeName(change)),
    ...[change.step, change.spawn_loc, change.function].map((text) => text != null && el('code', longName(text))),
    change.route == null && change.spawn_loc == null && 'all polls',
  ], ' › ');
  const times = (ratio) => (ratio >= 1000 ? 'over 999×' : `${ratio.toFixed(2)}×`);
  return table(name, [
    { title: 'What', cell: subject },
    { title: 'Measure', cell: (change) => change.metric.replaceAll('_', ' ').replace('cpu', 'CPU') },
    { title: 'Verdict', cell: (change) => badge(change.verdict, OUTCOME_TONES[change.verdict]) },
    ...['before', 'after'].map((side) => ({ title: sentence(side), number: true, value: (change) => change[side], cell: (change) => measured(change, change[side]) })),
    measure('Ratio', 'ratio', times),
    { title: '95% interval', number: true, cell: ({ interval }) => el('span.muted', `${times(interval.low)} to ${times(interval.high)}`) },
  ], changes);
}

function comparisonResult({ comparison: { verdict, before, after, load_ratio: load, changes, others, notes } }) {
  const side = (label, one) => [label, count(one.hosts, 'host'), `${one.selector} · ${count(one.polls, 'poll')}`];
  const worst = changes.find((change) => change.verdict === verdict);
  const headline = worst
    ? `${worst.step != null ? `The step ${worst.step} of ` : ''}${worst.route ?? worst.spawn_loc ?? 'All polls'} ${verdict}: ${worst.metric.replaceAll('_', ' ')} went from ${measured(worst, worst.before)} to ${measured(worst, worst.after)}`
    : verdict === 'unchanged' ? 'Nothing moved by more than noise and load explain' : 'The data cannot tell';
  return [
    el(`div.card.verdict.${OUTCOME_TONES[verdict]}`, el('p.eyebrow', el('span.level', verdict)), el('h1', headline), notes.map((note) => el('p.muted', note))),
    tiles(side('Before', before), side('After', after), ['Load', load == null ? NOT_MEASURED : `${load.toFixed(2)}×`, 'after, against before']),
    changes.length > 0 && card('What moved', 'By more than noise and load explain.', measureTable('changes', changes)),
    others.length > 0 && el('details.card', keyed('others', el('summary', count(others.length, 'other measure'))), measureTable('others', others)),
  ];
}

function differentialGraph({ flame_graph: graph, comparison }) {
  if (!graph) return comparison.load_ratio != null && card('CPU, after against before', null, empty('A side has no CPU samples.'));
  return flameGraphs([{
    graph,
    differential: true,
    title: 'CPU, after against before',
    note: [legend([{ name: 'more', colour: 'more' }, { name: 'less', colour: 'less' }]), 'Width is the larger side, with the earlier one scaled to the same load.'],
    amount: (thousandths) => count(Math.round(thousandths / 1000), 'sample'),
  }]);
}

const compareView = () => [
  section('sides', ['releases', 'status'], compareForm),
  ...(param('before') && param('after')
    ? [section('comparison', ['compare'], comparisonResult), section('code', ['compare'], differentialGraph, FLAME_KEYS)]
    : []),
];
