// Hosts by time, worst first, a page of rows at a time. A cell leads to its host and time.

const HOSTS_PER_PAGE = 25;

// The scales are fixed, so that a healthy fleet stays cold.
const microseconds = (us) => duration(us * 1e3);
const HEAT_MEASURES = [
  { id: 'poll', name: 'Longest poll', key: 'duration_us', format: microseconds, steps: [1e3, 1e4, 1e5, 1e6] },
  { id: 'delay', name: 'Longest scheduling delay', key: 'delay_us', format: microseconds, steps: [1e3, 5e3, 5e4, 1e6] },
  { id: 'busy', name: 'Busy share', key: 'busy_permille', format: (permille) => percent(permille / 1e3), steps: [100, 300, 600, 850] },
];

const hostKey = (row) => JSON.stringify([row.service, row.host]);
const hostBadge = (status) => status && (status.stuck ? badge('stuck', 'critical') : badge('silent', 'warning'));

function heatGrid(rows, { axis, totals }, shown, status) {
  const slots = slotsInRange(axis);
  const cells = rows.map(({ host, name, state }) => {
    const row = slots.map((slot) => {
      const value = host[shown.key][slot];
      const silent = value == null && state?.silent && slotStart(axis, slot + 1) > state.last_ns;
      const text = value != null ? shown.format(value) : silent ? 'no upload' : NOT_MEASURED;
      const heat = value != null ? `heat-${shown.steps.filter((step) => value >= step).length}` : silent ? 'silent' : '';
      const cell = link(toHost(host, during(slotStart(axis, slot), slotStart(axis, slot + 1))), `a.cell.${heat}`, slots.length <= 12 && value != null && el('span', text));
      const description = `${name} · ${dateTime(slotStart(axis, slot))} · ${text}`;
      return set(cell, { ariaLabel: printable(description), onmouseenter: () => fill(status, description), onfocus: () => fill(status, description) });
    });
    return [link(toHost(host), 'a.host', longName(totals.services.length > 1 ? name : host.host), hostBadge(state)), ...row];
  });
  const ticks = [0, 0.5, 1].map((share) => slots[0] + share * slots.length);
  const grid = el('div.heat', cells.map(([host, ...row]) => [host, el('div', row)]),
    el('span'), el('div.ticks.muted', ticks.map((slot) => el('span', slotLabel(axis, slot)))));
  arrowKeys(grid, cells.flat(), cells[0][0], (cell, key) => {
    const row = cells.findIndex((one) => one.includes(cell));
    const [down, right] = { Up: [-1, 0], Down: [1, 0], Left: [0, -1], Right: [0, 1] }[key];
    return cells[row + down]?.[cells[row].indexOf(cell) + right];
  });
  return grid;
}

function heatMap(overview, attention) {
  const { hosts, total } = overview.heat_map;
  const slots = slotsInRange(overview.axis);
  if (hosts.length === 0 || slots.length === 0) return card('Hosts over time', null, empty('No windows in this scope.'));
  const shown = HEAT_MEASURES.find(({ id }) => id === param('measure')) ?? HEAT_MEASURES[0];
  const states = new Map(attention.map((state) => [hostKey(state), state]));
  const ranked = hosts
    .map((host) => ({
      host,
      name: `${host.service} / ${host.host}`,
      state: states.get(hostKey(host)),
      worst: Math.max(...slots.map((slot) => host[shown.key][slot] ?? -1)),
    }))
    .sort((a, b) => Boolean(b.state?.stuck) - Boolean(a.state?.stuck) || b.worst - a.worst);
  const [position, box, status] = [el('span'), el('div'), el('p.status.muted', 'A blank cell has no measurement.')];
  const page = () => Math.max(1, parseInt(param('page'), 10) || 1);
  const turn = (changes) => { remember(changes); draw(); };
  const previous = button('Previous', () => turn({ page: page() - 1 }));
  const next = button('Next', () => turn({ page: page() + 1 }));

  function draw() {
    const wanted = (param('hosts') ?? '').trim().toLowerCase();
    const matching = ranked.filter(({ name }) => name.toLowerCase().includes(wanted));
    const first = HOSTS_PER_PAGE * Math.max(0, Math.min(page(), Math.ceil(matching.length / HOSTS_PER_PAGE)) - 1);
    const rows = matching.slice(first, first + HOSTS_PER_PAGE);
    previous.disabled = first === 0;
    next.disabled = first + rows.length >= matching.length;
    fill(position, rows.length > 0 && `${number(first + 1)}–${number(first + rows.length)} of ${count(matching.length, 'host')}, worst first.`);
    fill(box, rows.length > 0 ? heatGrid(rows, overview, shown, status) : empty('No host matches.'));
  }

  draw();
  const step = (i) => round(shown.format)(shown.steps[i]);
  const scale = legend([0, 1, 2, 3, 4].map((i) => ({ name: i === 0 ? `< ${step(0)}` : `≥ ${step(i - 1)}`, colour: `heat-${i}` })));
  return el('div.card.heat-map',
    toolbar('Hosts over time', [position, total > hosts.length && ` Left out: ${count(total - hosts.length, 'host')} with shorter polls.`],
      choice('Measure', HEAT_MEASURES.map(({ id, name }) => [id, name]), shown.id, (id) => go(here({ measure: id, page: null }))),
      hosts.length > HOSTS_PER_PAGE && [searchBox('Find a host', param('hosts'), (text) => turn({ hosts: text || null, page: null })), previous, next]),
    box, el('div.toolbar', status, el('span.muted', scale)));
}
