// The fleet now: a card for each service, worst first.

const BLAME = {
  code: "the service's own code",
  load: 'more work than workers',
  machine: 'the machine',
  waiting: 'waiting for something else',
  unknown: 'the data cannot tell',
};

/** Headlines are written for a terminal, with ISO times. Their past tense is wrong for a poll that has not ended. */
function headlineOf({ headline }, stillStuck) {
  const text = headline.replace(/(?<= )\d{4}-\d\d-\d\dT[\d:.]+Z/g, (time) => (Date.parse(time) ? moment(1e6 * Date.parse(time)) : time));
  return stillStuck ? `Still stuck: ${text}` : sentence(text);
}

const isStillStuck = (incident, states) => incident?.kind === 'stuck_worker'
  && states.some(({ stuck, silent, service, host }) => stuck && !silent && service === incident.service && incident.hosts.includes(host));

/** A time of day, with its date unless that is the date of the newest data. */
const moment = (ns) => dateTime(ns).replace(dateTime(source.get('status')?.data?.newest_ns ?? 0).slice(0, 11), '');

function hostStates(states, total) {
  return states.length > 0 && el('ul.states',
    states.map((state) => el('li', hostBadge(state), ' ', link(toHost(state), 'a', state.host),
      state.silent ? ` stopped uploading at ${moment(state.last_ns)}${state.stuck ? ', with a worker stuck' : ''}` : ' has a worker that is still stuck')),
    total > states.length && el('li.muted', `and ${count(total - states.length, 'more host')}`));
}

function serviceCard(status) {
  const { service, verdict, open, attention } = status;
  const more = [
    status.open_count > open.length && `${count(status.open_count - open.length, 'more open incident')}`,
    status.ended_count > 0 && `${count(status.ended_count, 'incident')} that ended`,
  ].filter(Boolean);
  return el(`article.card.service.${verdict.level}`,
    el('div.toolbar',
      el('h2', link(to('overview', { service }), 'a', service), badge(verdict.level, verdict.level)),
      el('span.muted', joined([count(status.hosts, 'host'), status.last_ns != null && `data up to ${moment(status.last_ns)}`]))),
    el('p.headline', headlineOf(verdict, isStillStuck(open[0], attention))),
    BLAME[verdict.blame] && verdict.level !== 'unknown' && el('p.muted', `Blame: ${BLAME[verdict.blame]}`),
    hostStates(attention, status.attention_count),
    open.length > 0 && el('div.rows', open.map(incidentRow)),
    more.length > 0 && el('p.more', link(to('overview', { service }), 'a', more.join(', and '))));
}

function fleetHead(services) {
  const sum = (of) => services.reduce((total, status) => total + of(status), 0);
  const unwell = sum(({ verdict }) => ['critical', 'warning'].includes(verdict.level));
  const unknown = sum(({ verdict }) => verdict.level === 'unknown');
  const of = (some) => (services.length === 1 ? services[0].service : `${number(some)} of ${count(services.length, 'service')}`);
  return [
    el('h1', unwell > 0 ? `${of(unwell)} ${unwell === 1 ? 'needs' : 'need'} attention`
      : unknown > 0 ? `The data cannot tell for ${of(unknown)}` : 'No service has a warning'),
    tiles(['Services', number(services.length)], ['Hosts', number(sum((status) => status.hosts))],
      ['Open incidents', number(sum((status) => status.open_count))], ['Routes in trouble', number(sum((status) => status.route_count))],
      ['Hosts that stopped uploading', number(sum((status) => status.silent_count))]),
  ];
}

const fleetView = () => [
  section('fleet', ['fleet'], (services) => (services.length === 0
    ? el('div.card', el('h1', 'No service matches'))
    : [fleetHead(services), services.map(serviceCard)])),
];
