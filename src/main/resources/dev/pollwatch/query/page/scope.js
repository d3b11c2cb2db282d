// The bar that shows the scope, and changes it.

import { IS_FILE, address, go, here, param, timeRange, to } from './address.js';
import { ask } from './data.js';
import { choice, el, showing, tag, valueOf } from './elements.js';
import { age, dateTime, moment, period } from './format.js';

/** @import { Changes, Status } from './types.js' */

const RANGES = { '15m': '15 minutes', '1h': 'hour', '6h': '6 hours', '1d': 'day', '7d': '7 days' };
const FIXED = 'fixed';
export const STALE_NS = 600e9;

/** A fleet's hosts are many, so they are asked for only once the picker has been used. */
let wantsHosts = false;

/**
 * A route or an incident belongs to its service, so another service starts from the list.
 * @param {Changes} changes
 */
function change(changes) {
  const view = param('view') ?? '';
  const leaves = view === 'incident' || (view === 'route' && 'service' in changes) || (['', 'fleet'].includes(view) && Object.values(changes).some(Boolean));
  go(leaves ? to(view === 'route' ? 'routes' : 'overview', changes) : here({ ...changes, page: null }));
}

/** @param {Status} status */
function servicePicker({ services }) {
  const chosen = address().getAll('service').join(', ');
  const names = [...new Set([...services, chosen])].filter(Boolean);
  return choice('Service', [['', services.length === 1 ? `All (${services[0]})` : 'All services'], ...names.map(/** @returns {[string, string]} */ (name) => [name, name])],
    chosen, (service) => change({ service: service || null, host: null }));
}

function hostPicker() {
  const onFocus = () => {
    wantsHosts = true;
    dispatchEvent(new Event('redraw'));
  };
  const onChange = (/** @type {Event} */ event) => change({ host: valueOf(event).split(',').map((name) => name.trim()).filter(Boolean) });
  return [
    tag('input', { type: 'search', placeholder: 'All hosts', 'aria-label': 'Host', list: 'host-names', ref: showing(address().getAll('host').join(', ')), onFocus, onChange, onBlur: () => { wantsHosts = false; } }),
    tag('datalist', { id: 'host-names' }, wantsHosts && ask('names', { host: null }).data?.hosts.map((value) => tag('option', { value }))),
  ];
}

function timePicker() {
  const [fromNs, toNs] = timeRange();
  const isFixed = param('from') != null || param('to') != null;
  const fixed = Number.isFinite(toNs - fromNs) ? period(fromNs, toNs)
    : Number.isFinite(fromNs) && param('to') == null ? `Since ${moment(fromNs)}` : `${param('from') ?? 'The start'} to ${param('to') ?? 'the end'}`;
  const last = param('last') ?? '1h';
  /** @type {[string, string][]} */
  const ranges = IS_FILE ? [['', 'All of its time']] : Object.entries({ ...RANGES, ...(!(last in RANGES) && { [last]: last }) }).map(([key, text]) => [key, `Last ${text}`]);
  return choice('Time', [...(isFixed ? [/** @type {[string, string]} */ ([FIXED, fixed])] : []), ...ranges], isFixed ? FIXED : IS_FILE ? '' : last,
    (key) => go(here({ from: null, to: null, last: key || null })));
}

/**
 * The same as dragging across a chart, for those who type. A time of day is on the date that the page shows.
 * @param {Status} status
 */
function rangeForm({ newest_ns: newestNs }) {
  const date = dateTime([...timeRange(), newestNs ?? 0].find(Number.isFinite) ?? 0).slice(0, 10);
  /** @param {Event} event */
  const close = (event) => {
    const details = /** @type {HTMLDetailsElement} */ (/** @type {Element} */ (event.target).closest('details'));
    details.open = false;
    details.querySelector('summary')?.focus();
  };
  /** @param {SubmitEvent} event */
  const onSubmit = (event) => {
    event.preventDefault();
    const form = new FormData(/** @type {HTMLFormElement} */ (event.currentTarget));
    /** @param {string} name */
    const time = (name) => String(form.get(name)).trim().replace(/^\d(?=:)/, '0$&').replace(/^\d\d:\d\d/, `${date}T$&`) || null;
    close(event);
    go(here({ from: time('from'), to: time('to'), last: null }));
  };
  return tag('details.range', { onKeyDown: (/** @type {KeyboardEvent} */ event) => { if (event.key === 'Escape') close(event); } },
    el('summary', 'Set the time'),
    tag('form.card', { onSubmit },
      ['From', 'To'].map((label) => el('label', label, tag('input', { name: label.toLowerCase(), ref: showing(param(label.toLowerCase()) ?? ''), placeholder: `05:56:40, or ${date} 05:56` }))),
      el('button.primary', 'Apply')));
}

/** @param {Status} status */
export function scopeBar(status) {
  const ageNs = 1e6 * Date.now() - (status.newest_ns ?? 0);
  return [
    servicePicker(status), hostPicker(), timePicker(), rangeForm(status),
    status.newest_ns != null && (IS_FILE ? el('span.age.muted', `Data up to ${dateTime(status.newest_ns)}`)
      : el(`span.age.muted.live.${ageNs > STALE_NS ? 'old' : ''}`, `Newest data is ${age(ageNs)} old`)),
  ];
}
