// The code of a scope: its spawn locations, and one flame graph at a time.

import { IS_FILE, here, param, toService } from './address.js';
import { ask, shown, wholeFileNotice } from './data.js';
import { card, el, empty, link, longName, pills, placed, section, tag } from './elements.js';
import { GRAPHS, flameGraph } from './flame-graph.js';
import { duration, number } from './format.js';
import { blindSpotText } from './incidents.js';
import { measure, table } from './table.js';

/** @import { Content, Location, Locations } from './types.js' */

/** @param {Locations} locations */
function locationCard({ busiest, total }) {
  const mostBusy = Math.max(1, ...busiest.map((row) => row.busy_ns));
  /** @param {Location} row */
  const name = (row) => {
    const isChosen = row.spawn_loc === param('location');
    return row.spawn_loc == null ? row.name
      : tag(isChosen ? 'a.chosen' : 'a', { href: here({ location: isChosen ? null : row.spawn_loc, zoom: null }) }, el('code', longName(row.name)));
  };
  return card('Spawn locations', ['Choose one to see only its stacks.', total > busiest.length && ` Of ${number(total)}, these are the busiest and those with the longest polls.`],
    busiest.length === 0 ? empty('No polls were recorded.') : table('locations', [
      { title: 'Spawned at', value: (row) => row.name, cell: name },
      busiest.some((row) => row.service !== busiest[0]?.service) && { title: 'Service', value: (row) => row.service, cell: (row) => link(toService(row.service), row.service) },
      measure('Polls', (row) => row.polls, number),
      measure('Busy', (row) => row.busy_ns, (ns) => [duration(ns), el('span.bar', tag('i', { style: placed(0, ns / mostBusy) }))]),
      measure('p50', (row) => row.p50_duration_ns), measure('p99', (row) => row.p99_duration_ns), measure('Longest', (row) => row.max_duration_ns),
      measure('p99 delay', (row) => row.p99_delay_ns), measure('Longest delay', (row) => row.max_delay_ns),
    ], busiest));
}

export function codeView() {
  const id = Object.keys(GRAPHS).find((one) => one === param('graph')) ?? 'on_cpu';
  const kind = GRAPHS[id] ?? GRAPHS.on_cpu;
  const [location, route] = [id === 'heap' ? null : param('location'), param('route')];
  const locations = ask('locations');
  const code = ask('code', { graph: id, location, route });
  const place = location == null ? null : locations.data?.busiest.find((row) => row.spawn_loc === location)?.name ?? location;
  const spot = code.data?.total === 0 && ask('head').data?.assessment.not_measured.find(({ name }) => name === kind.blindSpot);
  const absent = spot ? blindSpotText(spot) : `Nothing of this kind was recorded ${place != null ? `for the tasks from ${place}` : route != null ? `in ${route}` : 'here'}.`;
  return [
    section('code', el('h1', 'Code', place != null && [' of the tasks from ', el('code', place)], route != null && [' in ', el('code', route)]),
      wholeFileNotice('this view covers'),
      el('div.toolbar.more', pills('Graph', Object.entries(GRAPHS).map(([key, { title }]) => [title, here({ graph: key }), key === id])),
        (location ?? route) != null && link(here({ location: null, route: null, zoom: null }), 'Show all code')),
      shown(code, (graph) => flameGraph(graph, kind, { absent, only: IS_FILE ? { service: param('service'), route, location: place } : {} }))),
    section('locations', shown(locations, locationCard)),
  ];
}
