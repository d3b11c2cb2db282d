// The charts over time, and what all ECharts instances share.

const redraws = [];
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** Draws `options()` in a box, and again when the theme or the box's width changes. */
function mountChart(box, options) {
  const chart = echarts.init(box, null, { renderer: 'svg' });
  const draw = () => {
    chart.resize();
    chart.setOption({ animation: false, textStyle: { fontFamily: 'Inter, system-ui, sans-serif' }, ...options() }, true);
  };
  redraws.push(draw);
  draw();
  return draw;
}

function timeAxis() {
  return {
    type: 'category',
    data: Array.from({ length: report.axis.slots }, (_, slot) => slotLabel(slot)),
    name: 'Time (UTC)',
    nameLocation: 'middle',
    nameGap: 26,
    nameTextStyle: { color: colour('muted'), fontSize: 11 },
    axisLabel: { color: colour('muted'), fontSize: 11, padding: [0, 8] },
    axisLine: { lineStyle: { color: colour('line') } },
    axisTick: { show: false },
  };
}

/** ECharts would take a returned string as HTML, so `describe` gives a title and pairs of texts. */
function tooltip(trigger, describe) {
  return {
    trigger,
    confine: true,
    backgroundColor: colour('card'),
    borderColor: colour('line'),
    textStyle: { color: colour('text'), fontSize: 12 },
    formatter: (target) => {
      const [title, pairs] = describe(target);
      return el('section.tooltip', el('b', title), pairs.map(([name, value]) => el('div', el('span', name), el('b', value))));
    },
  };
}

function lineChart(box, lines, format, yAxis) {
  const points = new Map(report.timeline.points.map((point) => [point.slot, point]));
  const valueAt = (line, slot) => points.get(slot)?.[line.key] ?? null;
  mountChart(box, () => ({
    grid: { left: 54, right: 12, top: 34, bottom: 42 },
    legend: { left: 0, icon: 'roundRect', itemWidth: 12, itemHeight: 4, textStyle: { color: colour('muted') } },
    tooltip: tooltip('axis', ([{ dataIndex: slot }]) =>
      [dateTime(slotStart(slot)), lines.map((line) => [line.name, format(valueAt(line, slot))])]),
    xAxis: timeAxis(),
    yAxis: {
      type: yAxis.type,
      axisLabel: { color: colour('muted'), fontSize: 11, formatter: yAxis.format },
      splitLine: { lineStyle: { color: colour('line') } },
    },
    series: lines.map((line) => ({
      type: 'line',
      name: line.name,
      color: colour(line.colour),
      symbol: 'circle',
      symbolSize: report.axis.slots > 30 ? 2 : 6,
      showAllSymbol: true,
      lineStyle: { width: 1.8 },
      data: Array.from({ length: report.axis.slots }, (_, slot) => {
        const value = valueAt(line, slot);
        // A logarithmic axis has no place for zero.
        return value === 0 && yAxis.type === 'log' ? 1 : value;
      }),
    })),
  }));
}

function showCharts(container) {
  const quantiles = (measure) => ['max', 'p99', 'p50'].map((name) =>
    ({ name: name === 'max' ? 'longest' : name, colour: name, key: `${name}_${measure}_ns` }));
  const logTime = { type: 'log', format: roundDuration };
  const charts = [
    ['Poll duration', quantiles('duration'), duration, logTime, 'No polls were recorded.'],
    ['Scheduling delay', quantiles('delay'), duration, logTime, 'Not measured.'],
    ['Busy share of worker time',
      [{ name: 'busiest host', colour: 'max', key: 'max_busy_share' }, { name: 'all hosts', colour: 'p99', key: 'busy_share' }],
      percent, { type: 'value', format: (share) => `${+(100 * share).toFixed(2)}%` }, 'No workers were recorded.'],
  ].map(([title, lines, format, yAxis, absent]) => {
    const measured = report.timeline.points.some((point) => point[lines[0].key] != null);
    const box = measured ? el('div.chart') : el('p.empty', absent);
    container.append(el('div.card', el('h3', title), box));
    return () => measured && lineChart(box, lines, format, yAxis);
  });
  // Only now does each box have its final width.
  charts.forEach((draw) => draw());
}
