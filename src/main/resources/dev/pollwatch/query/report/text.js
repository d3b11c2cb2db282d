// Builds elements and formats values. Nothing in the page is ever set as HTML.

const report = JSON.parse(document.getElementById('data').textContent);
const NOT_MEASURED = 'not measured';

const $ = (selector) => document.querySelector(selector);

/** Spells out the characters that would be invisible, or would reorder the text around them. */
function printable(text) {
  return text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (character) =>
    character === '\n' ? '\\n' : '\\u' + character.codePointAt(0).toString(16).padStart(4, '0'));
}

/** An element such as `el('p.muted', 'text', child)`. Strings become text, and falsy children nothing. */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag);
  element.classList.add(...classes);
  return fill(element, ...children);
}

function fill(element, ...children) {
  element.replaceChildren(
    ...children.flat(2).filter(Boolean).map((child) => (typeof child === 'string' ? printable(child) : child)));
  return element;
}

function button(label, onclick, selector = 'button') {
  return Object.assign(el(selector, label), { type: 'button', onclick });
}

function searchBox(placeholder, oninput) {
  return Object.assign(el('input'), { type: 'search', placeholder, ariaLabel: placeholder, oninput });
}

function toolbar(title, note, ...controls) {
  return el('div.toolbar', el('div', el('h3', title), el('p.muted', note)), controls);
}

/** Columns have a `title`, a `cell(row)`, a `value(row)` to sort by, and `number` to align right. */
function table(columns, rows, sortedBy) {
  const box = el('div.scroll');
  const draw = (sorted, descending) => {
    const order = (a, b) => (a < b ? -1 : a > b ? 1 : 0) * (descending ? -1 : 1);
    const ordered = sorted ? [...rows].sort((a, b) => order(sorted.value(a) ?? -1, sorted.value(b) ?? -1)) : rows;
    const headings = columns.map((column) => {
      const sort = () => draw(column, column === sorted ? !descending : Boolean(column.number));
      const heading = el(column.number ? 'th.number' : 'th',
        column.value ? button(column.title, sort, 'button.link') : el('span.muted', column.title));
      if (column === sorted) heading.ariaSort = descending ? 'descending' : 'ascending';
      return heading;
    });
    fill(box, el('table', el('thead', el('tr', headings)), el('tbody', ordered.map((row) =>
      el('tr', columns.map((column) => el(column.number ? 'td.number' : 'td', column.cell(row))))))));
  };
  draw(sortedBy, true);
  return box;
}

function duration(ns) {
  if (ns == null) return NOT_MEASURED;
  const [unit, size] = [['h', 3.6e12, 7.2e12], ['min', 6e10, 1.2e11], ['s', 1e9, 999.5e6], ['ms', 1e6, 999.5e3], ['µs', 1e3, 1e3]]
    .find(([, , from]) => ns >= from) ?? ['ns', 1];
  const value = ns / size;
  return `${value.toFixed(unit === 'ns' || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2)} ${unit}`;
}

/** For the ticks of an axis, which need no trailing zeros. */
const roundDuration = (ns) => duration(ns).replace(/\.0+ /, ' ');
const number = (value) => value.toLocaleString('en-US');
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? '' : noun.endsWith('s') ? 'es' : 's'}`;
const percent = (share) => (share == null ? NOT_MEASURED : `${(100 * share).toFixed(1)}%`);
const dateTime = (ns) => new Date(ns / 1e6).toISOString().slice(0, 19).replace('T', ' ');
const slotStart = (slot) => report.axis.start_ns + slot * report.axis.step_ns;

/** As much of a slot's time as tells it from the others. */
function slotLabel(slot) {
  const { step_ns: step, slots } = report.axis;
  // Doubles hold these times to a fraction of a microsecond, so round before cutting digits off.
  const time = new Date(Math.round(slotStart(slot) / 1e6)).toISOString().replace('T', ' ');
  if (step * slots > 86400e9) return time.slice(step >= 86400e9 ? 0 : 5, step >= 86400e9 ? 10 : 16);
  return time.slice(11, step % 60e9 === 0 ? 16 : step % 1e9 === 0 ? 19 : 21);
}

/** A host's name, with its service when there are several. */
const hostName = (row) => (report.totals.services.length > 1 ? `${row.service} / ${row.host}` : row.host);
