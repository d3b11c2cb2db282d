// Hosts by time, worst first, a page of rows at a time.

const HOSTS_PER_PAGE = 25;
const HEAT_ROW_PX = 22;

// The scales are fixed, so that a healthy fleet stays cold.
const microseconds = (us) => duration(us * 1e3);
const HEAT_MEASURES = [
  { name: 'Longest poll', key: 'duration_us', format: microseconds, steps: [1e3, 1e4, 1e5, 1e6] },
  { name: 'Longest scheduling delay', key: 'delay_us', format: microseconds, steps: [1e3, 5e3, 5e4, 1e6] },
  { name: 'Busy share', key: 'busy_permille', format: (permille) => percent(permille / 1e3), steps: [100, 300, 600, 850] },
];

function heatOptions(hosts, measure, width) {
  const step = (i) => measure.format(measure.steps[i]).replace(/\.0+(?=\D)/, '');
  const labelWidth = Math.min(width / 3, 220, 16 + 7 * Math.max(4, ...hosts.map((host) => hostName(host).length)));
  return {
    grid: { left: labelWidth + 8, right: 4, top: 34, bottom: 42 },
    tooltip: tooltip('item', ({ value: [slot, row, value] }) =>
      [hostName(hosts[row]), [['From', dateTime(slotStart(slot))], [measure.name, measure.format(value)]]]),
    xAxis: timeAxis(),
    yAxis: {
      type: 'category',
      inverse: true,
      data: hosts.map((host) => printable(hostName(host))),
      axisLabel: { color: colour('text'), interval: 0, width: labelWidth, overflow: 'truncate' },
      axisLine: { show: false },
      axisTick: { show: false },
    },
    visualMap: {
      type: 'piecewise',
      orient: 'horizontal',
      top: 0,
      right: 0,
      itemWidth: 10,
      itemHeight: 10,
      itemGap: width < 500 ? 5 : 14,
      textGap: 4,
      textStyle: { color: colour('muted'), fontSize: width < 500 ? 10 : 11 },
      pieces: [0, 1, 2, 3, 4].map((i) => ({
        gte: measure.steps[i - 1] ?? 0,
        lt: measure.steps[i] ?? Infinity,
        label: i === 0 ? `< ${step(0)}` : `≥ ${step(i - 1)}`,
        color: colour(`heat-${i}`),
      })),
    },
    series: [{
      type: 'heatmap',
      progressive: 0,
      itemStyle: { borderColor: colour('card'), borderWidth: width / report.axis.slots > 8 ? 2 : 0.5 },
      label: { show: width / report.axis.slots > 90, fontSize: 11, formatter: ({ value }) => measure.format(value[2]) },
      data: hosts.flatMap((host, row) =>
        host[measure.key].flatMap((value, slot) => (value == null ? [] : [[slot, row, value]]))),
    }],
  };
}

function showHeatMap(card) {
  const { hosts, total } = report.heat_map;
  if (hosts.length === 0) {
    fill(card, el('h3', 'Hosts over time'), el('p.empty', 'No windows in this scope.'));
    return;
  }
  let page = 0;
  let shown = [];
  const measure = () => HEAT_MEASURES[choice.selectedIndex];
  const turnTo = (next) => {
    page = next;
    select();
    draw();
  };
  const choice = Object.assign(el('select', HEAT_MEASURES.map(({ name }) => el('option', name))),
    { ariaLabel: 'Measure', onchange: () => turnTo(0) });
  const search = searchBox('Find a host', () => turnTo(0));
  const previous = button('Previous', () => turnTo(page - 1));
  const next = button('Next', () => turnTo(page + 1));
  const position = el('span');
  const box = el('div');

  function select() {
    const matching = hosts
      .filter((host) => hostName(host).toLowerCase().includes(search.value.toLowerCase()))
      .map((host) => ({ host, worst: Math.max(...host[measure().key].map((value) => value ?? -1)) }))
      .sort((a, b) => b.worst - a.worst);
    const first = page * HOSTS_PER_PAGE;
    shown = matching.slice(first, first + HOSTS_PER_PAGE).map(({ host }) => host);
    previous.disabled = page === 0;
    next.disabled = first + shown.length >= matching.length;
    fill(position, shown.length === 0 ? 'No host matches.'
      : `${number(first + 1)}–${number(first + shown.length)} of ${count(matching.length, 'host')}, worst first.`);
    box.style.height = `${76 + HEAT_ROW_PX * Math.max(1, shown.length)}px`;
  }

  const leftOut = total > hosts.length && ` Left out: ${count(total - hosts.length, 'host')} with shorter polls.`;
  fill(card,
    toolbar('Hosts over time', [position, ' A blank cell has no measurement.', leftOut],
      choice, ...(hosts.length > HOSTS_PER_PAGE ? [search, previous, next] : [])),
    box);
  select();
  const draw = mountChart(box, () => heatOptions(shown, measure(), box.clientWidth));
}
