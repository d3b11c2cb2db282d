// Tables. The address holds their order, and on a phone each row becomes a card.

import { param, remember } from './address.js';
import { el, tag } from './elements.js';
import { NOT_MEASURED, duration } from './format.js';

/** @import { Content, Figure } from './types.js' */

/**
 * One that has a `value` can be sorted by it.
 * @template Row
 * @typedef {{ title: string, cell: (row: Row) => Content, value?: (row: Row) => Figure | string, isNumber?: boolean }} Column
 */

/**
 * @template Row
 * @param {string} name
 * @param {(Column<Row> | false)[]} allColumns
 * @param {Row[]} rows
 */
export function table(name, allColumns, rows) {
  const columns = allColumns.filter((column) => column !== false);
  const key = `sort-${name}`;
  const descending = param(key)?.startsWith('-') ?? false;
  const sorted = columns.find(({ title }) => title === param(key)?.replace(/^-/, ''));
  /** @param {Row} row */
  const rank = (row) => sorted?.value?.(row) ?? -1;
  const ordered = rows.toSorted((a, b) => (rank(a) < rank(b) ? -1 : rank(a) > rank(b) ? 1 : 0) * (descending ? -1 : 1));
  const headings = columns.map((column) => {
    const onClick = () => remember({ [key]: `${(column === sorted ? !descending : column.isNumber) ? '-' : ''}${column.title}` });
    return tag(column.isNumber ? 'th.number' : 'th', { 'aria-sort': column === sorted ? (descending ? 'descending' : 'ascending') : null },
      column.value ? tag('button.link', { type: 'button', onClick }, column.title) : column.title);
  });
  return el('div.scroll', el('table', el('thead', el('tr', headings)), el('tbody', ordered.map((row) =>
    el('tr', columns.map((column) => tag(column.isNumber ? 'td.number' : 'td', { 'data-label': column.title }, column.cell(row))))))));
}

/**
 * A column of numbers.
 * @template Row
 * @param {string} title
 * @param {(row: Row) => Figure} value
 * @param {(value: number) => Content} format
 * @returns {Column<Row>}
 */
export function measure(title, value, format = duration) {
  return {
    title,
    value,
    isNumber: true,
    cell(row) {
      const figure = value(row);
      return figure == null ? el('span.muted', NOT_MEASURED) : format(figure);
    },
  };
}
