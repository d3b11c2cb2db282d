// The two sources of data: the site's API, or what a file holds. Both answer `get(part)` with
// `{ data, version }` or `{ error }`, or with nothing while the part is on its way.

const DEFAULT_RANGE = '1h';
const REFRESH_MS = 5000;

function siteSource(onchange) {
  const PART_KEYS = { incident: ['incident'], route: ['route'], code: ['route'], compare: ['route', 'before', 'after'] };
  const MOST_KEPT = 20;
  const answers = new Map();
  const loading = new Set();
  let wanted = new Set();

  function urlOf(part) {
    if (part === 'status') return 'api/status';
    const keys = [...SCOPE_KEYS, ...(PART_KEYS[part] ?? [])];
    const query = new URLSearchParams([...address()].filter(([key]) => keys.includes(key)));
    if (!['from', 'to', 'last'].some((key) => query.has(key))) query.set('last', DEFAULT_RANGE);
    query.sort();
    return `api/${part}?${query}`;
  }

  async function ask(url) {
    try {
      const response = await fetch(url);
      const isJson = response.headers.get('Content-Type')?.startsWith('application/json');
      if (!isJson) return { error: `The server answered with status ${response.status}.` };
      const version = response.headers.get('ETag') ?? String(Date.now());
      const old = answers.get(url);
      const data = old?.version === version ? old.data : await response.json();
      return response.ok ? { data, version } : { error: data.error };
    } catch {
      return { error: 'The server cannot be reached.' };
    }
  }

  async function load(url) {
    if (loading.has(url)) return;
    loading.add(url);
    const answer = await ask(url);
    loading.delete(url);
    // What was shown stays, beside the reason why it may be out of date.
    const { data, version } = answers.get(url) ?? {};
    answers.delete(url);
    answers.set(url, { data, version, ...answer });
    [...answers.keys()].slice(0, -MOST_KEPT).filter((old) => !wanted.has(old)).forEach((old) => answers.delete(old));
    onchange();
  }

  const refresh = () => document.hidden || wanted.forEach(load);
  setInterval(refresh, REFRESH_MS);
  document.addEventListener('visibilitychange', refresh);
  return {
    live: true,
    forget: () => { wanted = new Set(); },
    get(part) {
      const url = urlOf(part);
      if (!wanted.has(url)) load(url);
      wanted.add(url);
      return answers.get(url);
    },
  };
}

/** Narrows what is listed by service, host or time. Sums over the whole file stay as they are. */
function fileSource({ overview, warnings, attention, code, incidents, left_out: leftOut }) {
  const { assessment, totals } = overview;
  const matches = (key, names) => param(key) == null || names.includes(param(key));
  const inScope = (row) => matches('service', [row.service]) && (row.host == null || matches('host', [row.host]));
  const overlaps = (sinceNs, untilNs) => sinceNs < timeRange()[1] && (untilNs ?? Infinity) >= timeRange()[0];
  const narrowed = () => ['host', 'from', 'to'].some(param) || (param('service') != null && totals.services.join() !== param('service'));

  function narrowedAssessment() {
    if (!narrowed()) return assessment;
    const listed = assessment.incidents.filter((one) => inScope(one) && matches('host', one.hosts) && overlaps(one.since_ns, one.until_ns));
    return {
      ...assessment,
      incidents: listed,
      routes: assessment.routes.filter(inScope),
      changes: assessment.changes.filter((change) => inScope(change) && overlaps(change.since_ns, change.until_ns)),
    };
  }

  /** A row of the heat map is all that the file knows of one host over time. */
  function timelineOf(host) {
    const scaled = (value, factor) => (value == null ? null : value * factor);
    return {
      points: (host?.duration_us ?? []).map((us, slot) => ({
        slot,
        max_duration_ns: scaled(us, 1e3),
        max_delay_ns: scaled(host.delay_us[slot], 1e3),
        busy_share: scaled(host.busy_permille[slot], 1e-3),
      })),
    };
  }

  function narrowedOverview() {
    if (!narrowed()) return overview;
    const { requests, heat_map: heatMap, outliers, locations } = overview;
    const hosts = heatMap.hosts.filter(inScope);
    return {
      ...overview,
      partly: true,
      assessment: narrowedAssessment(),
      requests: {
        ...requests,
        slowest_requests: requests.slowest_requests.filter((one) => inScope(one) && overlaps(one.start_ns, one.start_ns + one.elapsed_ns)),
        resources: param('host') == null ? requests.resources.filter(inScope) : [],
      },
      timeline: param('host') == null ? overview.timeline : timelineOf(hosts[0]),
      heat_map: { hosts, total: hosts.length },
      outliers: { hosts: outliers.hosts.filter(inScope), total: 0 },
      locations: { ...locations, busiest: locations.busiest.filter(inScope) },
    };
  }

  const parts = {
    status: () => ({ source: overview.source, newest_ns: totals.to_ns, services: totals.services, left_out: leftOut }),
    head: () => ({ assessment: narrowedAssessment(), warnings, attention: attention.filter(inScope) }),
    overview: narrowedOverview,
    route: narrowedOverview,
    code: () => code,
    incident: () => incidents.find(({ incident }) => incident.id === param('incident')) ?? {},
  };
  return { live: false, narrowed, forget() {}, get: (part) => ({ data: parts[part](), version: 0 }) };
}
