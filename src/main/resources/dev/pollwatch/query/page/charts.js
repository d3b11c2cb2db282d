// Charts over time. Dragging across one narrows the page to that time.

import { h, render } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { during, go, here, timeRange } from './address.js';
import { Draggable } from './dragging.js';
import { card, el, empty, legend, tag } from './elements.js';
import { NOT_MEASURED, bytes, dateTime, isoTime, percent, printable, round } from './format.js';

/** @import { Axis, Deploy, Figure, Point } from './types.js' */
/**
 * @typedef {{ name: string, colour: string, values: Figure[] }} Line
 * @typedef {{ atNs: number, label: string, colour: string }} Mark
 * @typedef {{
 *   title: string, axis: Axis, lines: Line[], format: (value: number) => string, scale?: 'log' | 'stacked', marks?: Mark[], absent?: string,
 *   target?: (changes: import('./types.js').Changes) => string
 * }} TimeChart
 */

const { echarts } = /** @type {{ echarts: typeof import('echarts') }} */ (/** @type {unknown} */ (globalThis));
const GRID = { left: 62, right: 12, top: 22, bottom: 24 };
const LABELLED_MARKS = 3;

/** @param {string} name */
const themed = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** @type {(axis: Axis, slot: number) => number} */
export const slotStart = (axis, slot) => axis.start_ns + slot * axis.step_ns;

/**
 * The slots inside the address's range of time. A file has the others too.
 * @param {Axis} axis
 */
export function slotsInRange(axis) {
  const [fromNs, toNs] = timeRange();
  return Array.from({ length: axis.slots }, (_, slot) => slot).filter((slot) => slotStart(axis, slot) < toNs - 1e6 && slotStart(axis, slot + 1) > fromNs + 1e6);
}

/**
 * As much of a slot's time as tells it from the others.
 * @type {(axis: Axis, slot: number) => string}
 */
export const slotLabel = (axis, slot) => {
  const { step_ns: step, slots } = axis;
  const time = isoTime(slotStart(axis, slot)).replace('T', ' ').replace('Z', '.0');
  if (step * slots > 86400e9) return time.slice(step >= 86400e9 ? 0 : 5, step >= 86400e9 ? 10 : 16);
  return time.slice(11, step % 60e9 === 0 ? 16 : step % 1e9 === 0 ? 19 : 21);
};

/** @type {(points: Point[], key: string, name: string, colour: string) => Line} */
export const lineOf = (points, key, name, colour) => {
  /** @type {Figure[]} */
  const values = [];
  points.forEach((point) => { values[point.slot] = point[key] ?? null; });
  return { name, colour, values };
};

/** @param {Deploy} deploy */
export const deployName = ({ release }) => release ?? 'restart';

/** @type {(deploys: Deploy[]) => Mark[]} */
export const deployMarks = (deploys) => deploys.map((deploy) => ({ atNs: deploy.at_ns, label: deployName(deploy), colour: 'deploy' }));

/** @type {(chart: TimeChart, slots: number[]) => object} */
const optionsOf = ({ axis, lines, format, scale, marks = [] }, slots) => {
  const text = { color: themed('muted'), fontSize: 11 };
  const highest = Math.max(...lines.flatMap(({ values }) => slots.map((slot) => values[slot] ?? 0)));
  const marked = marks.map((mark) => ({ ...mark, index: slots.indexOf(Math.floor((mark.atNs - axis.start_ns + 1e3) / axis.step_ns)) })).filter(({ index }) => index >= 0);
  return {
    animation: false,
    textStyle: { fontFamily: themed('sans') },
    grid: GRID,
    tooltip: {
      trigger: 'axis',
      confine: true,
      backgroundColor: themed('card'),
      borderColor: themed('line'),
      textStyle: { color: themed('text'), fontSize: 12 },
      // ECharts would take a string as HTML.
      formatter: (/** @type {[{ dataIndex: number }]} */ [{ dataIndex }]) => {
        const slot = slots[dataIndex] ?? 0;
        const box = document.createElement('div');
        render(el('div.tooltip', el('b', dateTime(slotStart(axis, slot))),
          lines.map(({ name, values: { [slot]: value } }) => el('div', el('span', name), el('b', value == null ? NOT_MEASURED : format(value)))),
          marked.filter(({ index }) => index === dataIndex).map(({ label }) => el('div', label))), box);
        return box;
      },
    },
    xAxis: {
      type: 'category',
      data: slots.map((slot) => slotLabel(axis, slot)),
      axisLabel: { ...text, padding: [0, 10] },
      axisLine: { lineStyle: { color: themed('line') } },
      axisTick: { show: false },
    },
    yAxis: {
      type: scale === 'log' ? 'log' : 'value',
      splitNumber: 4,
      ...(format === percent && highest === 0 && { max: 0.01, interval: 0.005 }),
      ...(format === bytes && highest > 4 && { interval: 2 ** Math.ceil(Math.log2(highest / 4)), max: 2 ** Math.ceil(Math.log2(highest)) }),
      axisLabel: { ...text, formatter: (/** @type {number} */ value) => round(format(value)) },
      splitLine: { lineStyle: { color: themed('line') } },
    },
    series: lines.map(({ colour, values }, i) => ({
      ...(scale === 'stacked' ? { type: 'bar', stack: 'all', barCategoryGap: '18%' } : { type: 'line', lineStyle: { width: 1.8 } }),
      color: themed(colour),
      symbol: 'circle',
      symbolSize: slots.length > 30 ? 2 : 5,
      showAllSymbol: true,
      // A logarithmic axis has no place for zero.
      data: slots.map((slot) => (values[slot] === 0 && scale === 'log' ? 1 : values[slot] ?? null)),
      markLine: i === 0 && {
        silent: true,
        symbol: 'none',
        data: marked.map(({ index, label, colour: tone }, nth) => ({
          xAxis: index,
          lineStyle: { color: themed(tone) },
          label: {
            show: nth < LABELLED_MARKS && marked.findIndex((other) => Math.abs(other.index - index) < slots.length / 8) === nth,
            formatter: () => printable(label).slice(0, 24),
            color: themed(tone),
            fontSize: 11,
            distance: 3,
          },
        })),
      },
    })),
  };
};

/** @param {{ chart: TimeChart, slots: number[], theme: string | undefined }} props */
function Canvas({ chart, slots, theme }) {
  const box = useRef(/** @type {HTMLDivElement | null} */ (null));
  const drawing = useRef(/** @type {import('echarts').ECharts | null} */ (null));
  useEffect(() => {
    const element = /** @type {HTMLDivElement} */ (box.current);
    const instance = echarts.init(element);
    const observer = new ResizeObserver(() => instance.resize());
    drawing.current = instance;
    observer.observe(element);
    return () => {
      observer.disconnect();
      instance.dispose();
    };
  }, []);
  useEffect(() => drawing.current?.setOption(/** @type {{}} */ (optionsOf(chart, slots)), true), [JSON.stringify([chart, slots]), theme]);
  return tag('div.chart', { ref: box, role: 'img', 'aria-label': `${chart.title} over time` });
}

/**
 * A card with a chart. A line that has no values, or the same as a later one, is left out.
 * @param {TimeChart} chart
 */
export function timeChart(chart) {
  const { title, axis, absent = 'Not measured.', target = here } = chart;
  const slots = slotsInRange(axis);
  const values = chart.lines.map((line) => slots.map((slot) => line.values[slot] ?? '').join());
  const lines = chart.lines.filter((_, i) => /\d/.test(values[i] ?? '') && (chart.scale != null || values.lastIndexOf(values[i] ?? '') === i));
  if (lines.length === 0) return card(title, null, empty(absent));
  /** @type {(first: number, last: number) => void} */
  const onRange = (first, last) => go(target(during(slotStart(axis, slots[first] ?? 0), slotStart(axis, (slots[last] ?? 0) + 1))));
  return card(title, (lines.length > 1 || chart.scale != null) && legend(lines), h(Draggable, { steps: slots.length, margins: GRID, onRange },
    h(Canvas, { chart: { ...chart, lines }, slots, theme: document.documentElement.dataset.theme })));
}
