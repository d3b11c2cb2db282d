// How a view asks for its data, and what stands in its place until that has come.

import { IS_FILE, scope, withChanges } from './address.js';
import { el, message, tag } from './elements.js';
import { fileSource } from './file-source.js';
import { siteSource } from './site-source.js';

/** @import { Answer, Changes, Content, LeftOut, Parts } from './types.js' */

export const source = IS_FILE
  ? fileSource(JSON.parse(document.querySelector('#data')?.textContent ?? ''))
  : siteSource(() => dispatchEvent(new Event('redraw')));

/**
 * The answers that were asked for while the page was last drawn.
 * @type {Answer<{ left_out?: LeftOut[] }>[]}
 */
export const asked = [];

/**
 * @template {keyof Parts} Name
 * @param {Name} name
 * @param {Changes} changes to the address's scope
 * @returns {Answer<Parts[Name]>}
 */
export function ask(name, changes = {}) {
  const answer = /** @type {Answer<Parts[Name] & { left_out?: LeftOut[] }>} */ (source.get(name, withChanges(scope(), changes)));
  asked.push(answer);
  return answer;
}

/**
 * Draws an answer. Until it comes, the one before it stays and is dimmed, so that the focus and the place are kept.
 * @template T
 * @param {Answer<T>} answer
 * @param {(data: T) => Content} draw
 */
export function shown({ data, error, isStale }, draw) {
  if (data !== undefined) return el(isStale ? 'div.stale' : 'div', draw(data));
  return error === undefined ? tag('p.card.empty.loading', { role: 'status' }, 'Reading the tables…') : message('This cannot be shown', error);
}

/** Whether the address asks a file for less than it holds, which only its lists and charts can follow. */
export const isBeyondFile = () => IS_FILE && ['host', 'from', 'to'].some((key) => scope().has(key));

/** @param {string} what */
export const wholeFileNotice = (what) => isBeyondFile() && el('p.notice.info', `In a file, ${what} all of its hosts and times.`);
