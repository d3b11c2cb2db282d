// Builds elements and formats values. Nothing in the page is ever set as HTML.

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
  element.classList.add(...classes.filter(Boolean));
  return fill(element, ...children);
}

function fill(element, ...children) {
  element.replaceChildren(
    ...children.flat(Infinity).filter(Boolean).map((child) => (typeof child === 'string' ? printable(child) : child)));
  return element;
}

const set = Object.assign;
const titled = (element, title) => set(element, { title: printable(title) });
const link = (href, selector, ...children) => set(el(selector, ...children), { href });
const button = (label, onclick, selector = 'button') => set(el(selector, label), { type: 'button', onclick });
const badge = (text, tone) => el(`span.badge.${tone}`, text);
const empty = (...text) => el('p.empty', ...text);
const joined = (parts, separator = ' · ') => parts.filter(Boolean).map((part, i) => [i > 0 && separator, part]);

/** Names an element, so that it keeps the focus, and stays open, when its section is drawn again. */
function keyed(key, element) {
  element.dataset.key = key;
  return element;
}

/** Places a bar in its track, by shares of the track's width. */
function placed(element, left, width) {
  const start = Math.min(1, Math.max(0, left));
  set(element.style, { left: `${100 * start}%`, width: `${100 * Math.max(0, Math.min(1, left + width) - start)}%` });
  return element;
}

function searchBox(placeholder, value, oninput) {
  const box = set(el('input'), { type: 'search', placeholder, ariaLabel: placeholder, value: value ?? '' });
  box.oninput = () => oninput(box.value);
  return keyed(placeholder, box);
}

/** `options` are pairs of a value and its label. */
function choice(label, options, value, onchange) {
  const select = el('select', options.map(([key, text]) => set(el('option', text), { value: key, selected: key === value })));
  return keyed(label, set(select, { ariaLabel: label, onchange: () => onchange(select.value) }));
}

const heading = (title, ...note) => el('div.heading', el('h2', title), el('p.muted', note));
const toolbar = (title, note, ...controls) => el('div.toolbar', el('div', el('h3', title), el('p.muted', note)), controls);
const card = (title, note, ...content) => el('div.card', toolbar(title, note), content);

/** Pairs of a label and a value, with an optional note. */
function tiles(...figures) {
  return el('div.tiles', figures.filter(Boolean).map(([label, value, note]) =>
    el('div', el('span.muted', label), el(value === NOT_MEASURED ? 'b.absent' : 'b', value), el('span.muted', note))));
}

const sortings = new Map();

/** Columns have a `title`, a `cell(row)`, a `value(row)` to sort by, and `number` to align right. */
function table(name, allColumns, rows) {
  const columns = allColumns.filter(Boolean);
  const box = el('div.scroll');
  const draw = () => {
    const { title, descending } = sortings.get(name) ?? {};
    const sorted = columns.find((column) => column.title === title);
    const order = (a, b) => (a < b ? -1 : a > b ? 1 : 0) * (descending ? -1 : 1);
    const ordered = sorted ? rows.toSorted((a, b) => order(sorted.value(a) ?? -1, sorted.value(b) ?? -1)) : rows;
    const headings = columns.map((column) => {
      const sort = () => {
        sortings.set(name, { title: column.title, descending: column === sorted ? !descending : Boolean(column.number) });
        keepingPlace(box, draw);
      };
      const cell = el(column.number ? 'th.number' : 'th', column.value ? keyed(column.title, button(column.title, sort, 'button.link')) : column.title);
      if (column === sorted) cell.ariaSort = descending ? 'descending' : 'ascending';
      return cell;
    });
    fill(box, el('table', el('thead', el('tr', headings)), el('tbody', ordered.map((row) =>
      el('tr', columns.map((column) => el(column.number ? 'td.number' : 'td', column.cell(row))))))));
  };
  draw();
  return box;
}

/** A sortable column of numbers. */
function measure(title, key, format = duration) {
  return { title, number: true, value: (row) => row[key], cell: (row) => (row[key] == null ? el('span.muted', NOT_MEASURED) : format(row[key])) };
}

/** Changes a part of the page, and then gives back the focus and reopens what was open. */
function keepingPlace(part, change) {
  const nameOf = (element) => element.dataset.key ?? element.getAttribute('href');
  const focused = part.contains(document.activeElement) && nameOf(document.activeElement);
  const open = new Map([...part.querySelectorAll('summary[data-key]')].map((summary) => [nameOf(summary), summary.parentElement.open]));
  change();
  for (const summary of part.querySelectorAll('summary[data-key]')) {
    summary.parentElement.open = open.get(nameOf(summary)) ?? summary.parentElement.open;
  }
  if (focused) {
    [...part.querySelectorAll('[data-key], a')].find((element) => nameOf(element) === focused)?.focus({ preventScroll: true });
  }
}

/** Makes many items one tab stop. `next(item, key)` gives the item that an arrow key leads to. */
function arrowKeys(container, items, first, next) {
  let current = first;
  items.forEach((item) => { item.tabIndex = item === first ? 0 : -1; });
  container.addEventListener('focusin', ({ target }) => {
    current.tabIndex = -1;
    current = set(target, { tabIndex: 0 });
  });
  container.addEventListener('keydown', (event) => {
    if (event.key.startsWith('Arrow') && !event.altKey && !event.metaKey) {
      event.preventDefault();
      next(current, event.key.slice('Arrow'.length))?.focus();
    }
  });
}

const digits = (value) => value.toFixed(value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2);

function duration(ns) {
  if (ns == null) return NOT_MEASURED;
  const [unit, size] = [['d', 86.4e12, 172.8e12], ['h', 3.6e12, 7.2e12], ['min', 6e10, 1.2e11], ['s', 1e9, 999.5e6], ['ms', 1e6, 999.5e3], ['µs', 1e3, 1e3]]
    .find(([, , from]) => ns >= from) ?? [];
  return unit ? `${digits(ns / size)} ${unit}` : `${Math.round(ns)} ns`;
}

function bytes(size) {
  if (size == null) return NOT_MEASURED;
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, size)) / 10));
  return power === 0 ? `${Math.round(size)} B` : `${digits(size / 1024 ** power)} ${' KMGT'[power]}iB`;
}

/** For the ticks of an axis, which need no trailing zeros. */
const round = (format) => (value) => format(value).replace(/\.0+(?=\D)|(?<=\.\d)0(?=\D)/, '');
const roundDuration = round(duration);
const age = (ns) => (ns < 1e9 ? '1 s' : duration(ns).replace(/\.\d+/, ''));
const number = (value) => value.toLocaleString('en-US');
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? '' : /(s|ch)$/.test(noun) ? 'es' : 's'}`;
const percent = (share) => (share == null ? NOT_MEASURED : `${(100 * share).toFixed(1)}%`);
const sentence = (text) => text.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase());

/** Doubles hold these times to a fraction of a microsecond, so round before cutting digits off. */
const isoTime = (ns) => new Date(Math.round(ns / 1e6)).toISOString().replace('.000', '');
const dateTime = (ns) => isoTime(ns).slice(0, 19).replace('T', ' ');
const clock = (ns) => dateTime(ns).slice(11);
const period = (fromNs, toNs) => `${dateTime(fromNs)} to ${dateTime(toNs).replace(dateTime(fromNs).slice(0, 11), '')}`;

/** A short, stable name for some text, to put in an address. */
function hash(text) {
  return [...text].reduce((sum, character) => Math.imul(sum ^ character.codePointAt(0), 16777619) >>> 0, 2166136261).toString(36);
}

/** A name that loses its middle where it does not fit, since pods differ at the end. */
function longName(name) {
  const characters = [...name];
  return titled(el('span.long-name', el('span', characters.slice(0, -8).join('')), el('span', characters.slice(-8).join(''))), name);
}

function stackOf(key, frames) {
  return frames.length > 0 && el('details.stack', keyed(key, el('summary.muted', 'Stack, innermost first')),
    set(el('pre'), { textContent: frames.map(printable).join('\n') }));
}
