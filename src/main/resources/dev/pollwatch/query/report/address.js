// The address holds all that the page shows, after its #. That works in a file and behind any proxy.

/** What data is asked for. These follow a link to another view. */
const SCOPE_KEYS = ['service', 'host', 'from', 'to', 'last'];

const address = () => new URLSearchParams(location.hash.slice(1));
const param = (key) => address().get(key);

function withChanges(parameters, changes) {
  for (const [key, value] of Object.entries(changes)) {
    parameters.delete(key);
    [value ?? []].flat().forEach((one) => parameters.append(key, one));
  }
  return `#${parameters.toString().replaceAll('%2F', '/').replaceAll('%3A', ':')}`;
}

/** The address of this view with some changes. Null removes a key. */
const here = (changes) => withChanges(address(), changes);

/** The address of a view in the same scope. */
function to(view, changes = {}) {
  const kept = [...address()].filter(([key]) => SCOPE_KEYS.includes(key) || key === 'theme');
  return withChanges(new URLSearchParams([['view', view], ...kept]), changes);
}

const go = (href) => { location.hash = href; };

/** Records a detail, such as a search, with no step in the history and no new drawing. */
const remember = (changes) => history.replaceState(null, '', here(changes));

const during = (fromNs, toNs) => ({ from: isoTime(fromNs), to: isoTime(toNs), last: null });
const toHost = ({ service, host }, changes) => to('overview', { service, host, ...changes });
const toRoute = ({ service, route, method }, changes) => to('route', { service, route, method, ...changes });
const toIncident = ({ service, id }) => to('incident', { service, incident: id });

/** The bounds that the address gives as dates, or else infinite ones. */
function timeRange() {
  const ns = (text) => 1e6 * Date.parse(/^\d{4}-.*[T ][\d:.]+$/.test(text) ? `${text}Z` : /^\d{4}-/.test(text) ? text : '');
  return [ns(param('from')) || -Infinity, ns(param('to')) || Infinity];
}
