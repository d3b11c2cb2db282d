// The fleet as it is now: what is open, each service, and then what has ended.

import { param, timeRange, to, toService } from './address.js';
import { ask, shown, wholeFileNotice } from './data.js';
import { badge, card, el, heading, link, message, section, tag, tiles } from './elements.js';
import { age, count, dateTime, moment, number, withMoments } from './format.js';
import { headlineText, history, hostBadge, hostState, incidentRow } from './incidents.js';
import { measure, table } from './table.js';

/** @import { Content, ServiceStatus, Status } from './types.js' */

const NAMED_HOSTS = 3;

/** @param {ServiceStatus} status */
const isDark = ({ standing, is_retired: isRetired }) => standing.level === 'dark' && !isRetired;

/** @param {ServiceStatus} status */
const isUnwell = (status) => isDark(status) || ['critical', 'warning'].includes(status.standing.level);

/** @type {(status: ServiceStatus, atNs: number) => Content} */
const darkRow = ({ service, last_ns: lastNs }, atNs) => tag('div.row.dark', { key: service },
  el('div', el('h3', tag('a.whole-row', { href: toService(service) }, `${service} has gone dark`), badge('dark', 'dark')),
    el('p.muted', `No host has uploaded since ${moment(lastNs ?? 0)}. Its processes are down or frozen, or cannot reach the bucket.`)),
  el('div.figures', el('div', el('b', age(atNs - (lastNs ?? 0))), 'without data')));

/** @param {ServiceStatus} status */
function silentRow({ service, hosts, attention, silent_count: total }) {
  const silent = attention.filter((host) => host.silent).slice(0, NAMED_HOSTS);
  return tag('div.row.warning', { key: service },
    el('div', el('h3', tag('a.whole-row', { href: to('hosts', { service }) }, `${count(total, 'host')} stopped uploading`), el('span.plain', ' in ', link(toService(service), service)), silent.slice(0, 1).map(hostBadge)),
      silent.map((host) => el('p.muted', hostState(host)))),
    el('div.figures', el('div', el('b', `${number(total)} of ${number(hosts)}`), 'hosts')));
}

/** @type {(services: ServiceStatus[], atNs: number) => Content} */
const openNow = (services, atNs) => {
  const current = services.filter((status) => !status.is_retired);
  const open = current.flatMap((status) => status.open);
  const left = current.reduce((sum, status) => sum + status.open_count, 0) - open.length;
  const rows = [
    ...current.filter(isDark).map((status) => darkRow(status, atNs)),
    ...['critical', 'warning'].flatMap((severity) => open.filter((one) => one.severity === severity)).map(incidentRow),
    ...current.filter((status) => !isDark(status) && status.silent_count > 0).map(silentRow),
  ];
  return rows.length > 0 && [el('div.card.rows', rows), left > 0 && el('p.muted.more', `${count(left, 'lesser incident')} can be seen under each service.`)];
};

/** @param {ServiceStatus[]} services */
const serviceTable = (services) => card('Services', null, table('services', [
  { title: 'Service', value: (row) => row.service, cell: (row) => tag('a.service', { href: toService(row.service) }, row.service) },
  { title: 'State', cell: ({ standing: { level }, is_retired: isRetired }) => badge(level, isRetired ? 'unknown' : level) },
  { title: 'In short', cell: (row) => el('span.headline', headlineText(row.standing.headline)) },
  { ...measure('Hosts', (row) => row.hosts), cell: (row) => (row.hosts > 0 ? link(to('hosts', { service: row.service }), number(row.hosts)) : el('span.muted', 'none')) },
  measure('Data up to', (row) => row.last_ns, moment),
], services));

/** @type {(services: ServiceStatus[], isPast: boolean) => string} */
const headlineOf = (services, isPast) => {
  /** @param {ServiceStatus[]} some */
  const named = (some) => (some.length === 1 ? some[0]?.service : `${number(some.length)} of ${count(services.length, 'service')}`);
  const [dark, unwell, unknown] = [services.filter(isDark), services.filter(isUnwell), services.filter(({ standing }) => standing.level === 'unknown')];
  if (services.every((status) => status.is_retired)) return `${named(services)} went dark over a day ago`;
  if (unwell.length > dark.length) return `${named(unwell)} ${isPast ? 'had trouble in this time' : unwell.length === 1 ? 'needs attention' : 'need attention'}`;
  if (dark.length > 0) return `${named(dark)} ${dark.length === 1 ? 'has' : 'have'} gone dark`;
  return unknown.length > 0 ? `The data cannot tell for ${named(unknown)}` : 'Nothing is open';
};

/** @type {(services: ServiceStatus[], status: Status) => Content} */
const fleet = (services, status) => {
  const atNs = Math.min(timeRange()[1], status.now_ns ?? 0);
  /** @param {(status: ServiceStatus) => number} of */
  const sum = (of) => number(services.filter((one) => !one.is_retired).reduce((total, one) => total + of(one), 0));
  const [ended, deploys] = [services.flatMap((one) => one.ended), services.flatMap((one) => one.deploys)];
  return [
    section('fleet', el('p.eyebrow.muted', `As of ${dateTime(atNs)}`), el('h1', withMoments(headlineOf(services, atNs < (status.now_ns ?? 0)))),
      wholeFileNotice('this view covers'),
      tiles(['Open incidents', sum((one) => one.open_count)], ['Services gone dark', sum((one) => Number(isDark(one)))],
        ['Hosts that stopped uploading', sum((one) => one.silent_count), null, to('hosts')], ['Hosts', sum((one) => one.hosts), null, to('hosts')])),
    section('open', openNow(services, atNs)),
    section('services', serviceTable(services)),
    section('history', ended.length + deploys.length > 0 && [
      heading('History', 'Incidents that have ended, and deploys.', services.some((one) => one.ended_count > one.ended.length) && " A service's own page has more."),
      history(ended, deploys, atNs)]),
  ];
};

/** @param {Status} status */
export const fleetView = (status) => shown(ask('fleet'), ({ services }) => {
  const wanted = services.filter(({ service }) => (param('service') ?? service) === service);
  return wanted.length === 0 ? message('No service matches') : fleet(wanted, status);
});
