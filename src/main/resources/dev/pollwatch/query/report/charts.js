// Charts over time. Dragging across one narrows the page to that time.

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const slotStart = (axis, slot) => axis.start_ns + slot * axis.step_ns;

/** The slots inside the address's range of time. A file has the others too. */
function slotsInRange(axis) {
  const [fromNs, toNs] = timeRange().map((ns) => Math.round(ns / 1e6));
  const ms = (slot) => Math.round(slotStart(axis, slot) / 1e6);
  return Array.from({ length: axis.slots }, (_, slot) => slot).filter((slot) => ms(slot) < toNs && ms(slot + 1) > fromNs);
}

/** As much of a slot's time as tells it from the others. */
function slotLabel(axis, slot) {
  const { step_ns: step, slots } = axis;
  const time = isoTime(slotStart(axis, slot)).replace('T', ' ').replace('Z', '.0');
  if (step * slots > 86400e9) return time.slice(step >= 86400e9 ? 0 : 5, step >= 86400e9 ? 10 : 16);
  return time.slice(11, step % 60e9 === 0 ? 16 : step % 1e9 === 0 ? 19 : 21);
}

/** A box draws its chart once it has a size, and lets it go when it leaves the page. */
function chartBox(options) {
  const box = el('div.chart');
  const observer = new ResizeObserver(() => {
    if (!box.isConnected) {
      observer.disconnect();
      echarts.getInstanceByDom(box)?.dispose();
    } else if (echarts.getInstanceByDom(box)) {
      echarts.getInstanceByDom(box).resize();
    } else {
      echarts.init(box).setOption({ animation: false, textStyle: { fontFamily: colour('sans') }, ...options });
    }
  });
  observer.observe(box);
  return box;
}

function narrowByDragging(box, axis, slots) {
  const LEAST_DRAG_PX = 6;
  const band = el('div.band');
  const frame = el('div.chart-frame', box, band);
  const xOf = (event) => event.clientX - box.getBoundingClientRect().left;
  const slotAt = (x) => slots[Math.max(0, Math.min(slots.length - 1, echarts.getInstanceByDom(box).convertFromPixel({ xAxisIndex: 0 }, x)))];
  let startX = null;
  frame.onpointerdown = (event) => { startX = event.button === 0 ? xOf(event) : null; };
  frame.onpointermove = (event) => {
    if (startX == null || event.buttons === 0 || Math.abs(xOf(event) - startX) < LEAST_DRAG_PX) return;
    frame.setPointerCapture(event.pointerId);
    frame.classList.add('dragging');
    placed(band, Math.min(startX, xOf(event)) / box.clientWidth, Math.abs(xOf(event) - startX) / box.clientWidth);
  };
  frame.onpointerup = frame.onpointercancel = (event) => {
    if (frame.classList.contains('dragging') && event.type === 'pointerup') {
      const [first, last] = [startX, xOf(event)].map(slotAt).sort((a, b) => a - b);
      go(here(during(slotStart(axis, first), slotStart(axis, last + 1))));
    }
    frame.classList.remove('dragging');
    startX = null;
  };
  return frame;
}

/**
 * A card with a chart. A series has a `name`, a `colour` and the `key` of its value in a point.
 * `scale` is 'log', 'stacked' or 'linear', and `since` a time to mark.
 */
function timeChart({ title, axis, points, series, format, scale = 'linear', since, absent = 'Not measured.' }) {
  const slots = slotsInRange(axis);
  const bySlot = new Map(points.map((point) => [point.slot, point]));
  const valueAt = (line, slot) => bySlot.get(slot)?.[line.key] ?? null;
  const differs = (line, other) => slots.some((slot) => valueAt(line, slot) !== (other ? valueAt(other, slot) : null));
  // Of one host, the busiest is the mean.
  const measured = series.filter((line) => differs(line, null) && differs(line, series.find(({ key }) => `max_${key}` === line.key)));
  if (measured.length === 0) return card(title, null, empty(absent));
  const marked = slots.indexOf(Math.floor((since - axis.start_ns + 1e3) / axis.step_ns));
  const label = { color: colour('muted'), fontSize: 11 };
  const highest = Math.max(...measured.flatMap((line) => slots.map((slot) => valueAt(line, slot))));
  const box = chartBox({
    grid: { left: 58, right: 10, top: 16, bottom: 24 },
    tooltip: {
      trigger: 'axis',
      confine: true,
      backgroundColor: colour('card'),
      borderColor: colour('line'),
      textStyle: { color: colour('text'), fontSize: 12 },
      // ECharts would take a string as HTML.
      formatter: ([{ dataIndex }]) => el('div.tooltip', el('b', dateTime(slotStart(axis, slots[dataIndex]))), measured.map((line) => {
        const value = valueAt(line, slots[dataIndex]);
        return el('div', el('span', line.name), el('b', value == null ? NOT_MEASURED : format(value)));
      })),
    },
    xAxis: {
      type: 'category',
      data: slots.map((slot) => slotLabel(axis, slot)),
      axisLabel: { ...label, padding: [0, 10] },
      axisLine: { lineStyle: { color: colour('line') } },
      axisTick: { show: false },
    },
    yAxis: {
      type: scale === 'log' ? 'log' : 'value',
      splitNumber: 4,
      ...(format === bytes && { interval: 2 ** Math.ceil(Math.log2(highest / 4)), max: 2 ** Math.ceil(Math.log2(highest)) }),
      axisLabel: { ...label, formatter: round(format) },
      splitLine: { lineStyle: { color: colour('line') } },
    },
    series: measured.map((line, i) => ({
      ...(scale === 'stacked' ? { type: 'bar', stack: 'all', barCategoryGap: '18%' } : { type: 'line', lineStyle: { width: 1.8 } }),
      color: colour(line.colour),
      symbol: 'circle',
      symbolSize: slots.length > 30 ? 2 : 5,
      showAllSymbol: true,
      // A logarithmic axis has no place for zero.
      data: slots.map((slot) => (valueAt(line, slot) === 0 && scale === 'log' ? 1 : valueAt(line, slot))),
      ...(i === 0 && marked >= 0 && {
        markLine: {
          silent: true,
          symbol: 'none',
          lineStyle: { color: colour('text') },
          label: { formatter: 'slower from here', color: colour('text'), fontSize: 11, distance: 2 },
          data: [{ xAxis: marked }],
        },
      }),
    })),
  });
  set(box, { role: 'img', ariaLabel: `${title} over time, up to ${format(highest)}` });
  return card(title, legend(measured), narrowByDragging(box, axis, slots));
}

function legend(series) {
  return el('span.legend', series.map(({ name, colour: swatch }) => {
    const mark = el('i');
    mark.style.background = `var(--${swatch})`;
    return el('span', mark, name);
  }));
}

function pollCharts({ axis, timeline: { points } }) {
  const quantiles = (name) => ['max', 'p99', 'p50'].map((one) => ({ name: one === 'max' ? 'longest' : one, colour: one, key: `${one}_${name}_ns` }));
  const shares = [{ name: 'busiest host', colour: 'max', key: 'max_busy_share' }, { name: 'mean', colour: 'p99', key: 'busy_share' }];
  return [
    timeChart({ title: 'Poll duration', axis, points, series: quantiles('duration'), format: duration, scale: 'log', absent: 'No polls were recorded.' }),
    timeChart({ title: 'Scheduling delay', axis, points, series: quantiles('delay'), format: duration, scale: 'log' }),
    timeChart({ title: 'Busy share of worker time', axis, points, series: shares, format: percent, absent: 'No workers were recorded.' }),
  ];
}

function resourceCharts({ axis, requests: { resources } }) {
  const MOST_SERVICES = 3;
  const services = [...new Set(resources.map((point) => point.service))];
  if (services.length > MOST_SERVICES) return card('CPU and memory', null, empty('Choose a service to see its CPU and memory.'));
  return services.map((service) => {
    const points = resources.filter((point) => point.service === service);
    const chart = (title, format, ...series) => series.some(({ key }) => points.some((point) => point[key] > 0))
      && timeChart({ title: services.length > 1 ? `${title} of ${service}` : title, axis, points, series, format });
    return [
      chart('CPU cores', (cores) => String(Number(cores.toPrecision(3))),
        { name: 'busiest process', colour: 'max', key: 'max_cpu_cores' }, { name: 'mean', colour: 'p99', key: 'cpu_cores' }),
      chart('Memory', bytes, { name: 'highest peak RSS', colour: 'p99', key: 'max_rss_bytes' }),
      chart('Pauses', duration, { name: 'in all, of the process that stood still most', colour: 'max', key: 'paused_ns' }),
    ];
  });
}
