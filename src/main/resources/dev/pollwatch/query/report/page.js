// Draws what the address asks for, and again whenever the address or the data changes.

const source = $('#data') ? fileSource(JSON.parse($('#data').textContent)) : siteSource(render);
const VIEWS = new Map(Object.entries({
  overview: overviewView, incident: incidentView, route: routeView, ...(source.live && { fleet: fleetView, compare: compareView }),
}));
const RANGES = [['15m', '15 minutes'], ['1h', 'hour'], ['6h', '6 hours'], ['1d', 'day'], ['7d', '7 days']];
const STALE_NS = 600e9;
const MOST_LEFT_OUT = 5;

/** A change in one of these makes another page, and not just another state of this one. */
const PAGE_KEYS = ['view', 'route', 'method', 'incident', 'before', 'after', ...SCOPE_KEYS];
const systemDark = matchMedia('(prefers-color-scheme: dark)');
const valuesOf = (keys) => JSON.stringify(keys.map((key) => address().getAll(key)));
const viewName = () => (VIEWS.has(param('view')) ? param('view') : source.live ? 'fleet' : 'overview');
const drawn = new WeakMap();
let page = {};

/** A part of a view. It is drawn from the data of some `parts`, and depends on some `keys` of the address. */
function section(id, parts, draw, keys = []) {
  return { id, parts, draw, keys };
}

/** Changes an element only if what it shows has changed, and not under the user's hands. */
function update(element, stamp, content) {
  const state = JSON.stringify(stamp);
  const typing = document.activeElement.matches('input:not([type=checkbox])') && element.contains(document.activeElement);
  if (drawn.get(element) !== state && !(typing && !page.navigated) && !element.querySelector('.dragging')) {
    drawn.set(element, state);
    keepingPlace(element, () => fill(element, content()));
  }
}

function navigation() {
  const place = (label, id) => link(viewName() === 'overview' ? here({ at: id }) : to('overview', { at: id }), 'a', label);
  const view = (label, name, changes) => set(link(to(name, changes), 'a', label), { ariaCurrent: viewName() === name ? 'page' : null });
  return [
    source.live && view('Fleet', 'fleet', { service: null, host: null }),
    view('Overview', 'overview'), place('Requests', 'requests'), place('Hosts', 'hosts'), place('Code', 'locations'),
    source.live && view('Compare', 'compare'),
  ];
}

/** The same as dragging across a chart, for those who type. */
function rangeForm() {
  const inputs = ['from', 'to'].map((name) => set(el('input'), { name, value: param(name) ?? '', placeholder: '2026-01-05T10:00' }));
  const form = el('form.card', el('label', 'From', inputs[0]), el('label', 'To', inputs[1]), el('button.primary', 'Apply'));
  form.onsubmit = (event) => {
    event.preventDefault();
    details.open = false;
    go(here({ from: inputs[0].value.trim() || null, to: inputs[1].value.trim() || null, last: null }));
  };
  const details = el('details.range', keyed('range', el('summary', 'Set the time')), form);
  return details;
}

function scopeBar() {
  const chip = (label, text, href) => set(link(href, 'a.chip', el('span.muted', label), longName(text), el('span.muted', '×')),
    { ariaLabel: printable(`Remove the ${label} ${text}`) });
  const without = (key) => (viewName() === 'incident' && key === 'service' ? to('overview', { service: null }) : here({ [key]: null }));
  const [fromNs, toNs] = timeRange();
  const fixed = param('from') != null || param('to') != null;
  const time = Number.isFinite(toNs - fromNs) ? period(fromNs, toNs) : `${param('from') ?? 'the start'} to ${param('to') ?? 'the end'}`;
  const last = param('last') ?? DEFAULT_RANGE;
  const ranges = RANGES.some(([key]) => key === last) ? RANGES : [...RANGES, [last, last]];
  return [
    ['service', 'host'].map((key) => param(key) != null && chip(key, address().getAll(key).join(', '), without(key))),
    param('route') != null && chip('route', param('route'), viewName() === 'route' ? to('overview') : here({ route: null })),
    fixed ? chip('time', time, here({ from: null, to: null }))
      : source.live && choice('Time', ranges.map(([key, label]) => [key, `Last ${label} of data`]), last, (key) => go(here({ last: key }))),
    rangeForm(),
    el('span.age.muted'),
  ];
}

function showStatus(status) {
  const ageNs = 1e6 * Date.now() - status.newest_ns;
  fill($('#source'), 'Read from ', el('code', status.source), '.');
  fill($('.age'), status.newest_ns != null && (source.live ? `Newest data is ${age(ageNs)} old` : `Data up to ${dateTime(status.newest_ns)}`));
  $('.age').classList.toggle('live', source.live && status.newest_ns != null);
  $('.age').classList.toggle('stale', ageNs > STALE_NS);
}

const message = (title, text) => el('div.card.verdict.unknown', el('h1', title), el('p', text));

/** Names the files that the answers on the page had to do without. The fleet's answer is a list of them. */
function showLeftOut(answers) {
  const all = answers.flatMap((answer) => answer?.data ?? []).flatMap((data) => data.left_out ?? []);
  const files = [...new Map(all.map((one) => [one.file, one])).values()];
  update($('#left-out'), files, () => [
    el('b', `${count(files.length, 'file')} left out, so figures may be too low.`),
    files.slice(0, MOST_LEFT_OUT).map(({ file, problem }) => el('div', el('code', file), `: ${problem}`)),
    files.length > MOST_LEFT_OUT && el('div.muted', `and ${count(files.length - MOST_LEFT_OUT, 'more file')}`),
  ]);
  $('#left-out').hidden = files.length === 0;
}

/** Parts are asked for in the order of their sections, so that the verdict waits for no chart. */
function drawSections(sections, status) {
  const errors = [];
  const shown = [status];
  let stopped = false;
  for (const { id, parts, draw, keys } of sections) {
    const element = $(`main > #${id}`);
    const answers = stopped ? [] : parts.map((part) => source.get(part));
    shown.push(...answers);
    const lacking = answers.findIndex((answer) => answer?.data === undefined);
    if (stopped) {
      update(element, 'later', () => null);
    } else if (source.live && status?.data && status.data.newest_ns == null) {
      update(element, 'empty', () => message('There is no data yet', `${status.data.source} holds no segments that can be read. This page will show them as they are stored.`));
    } else if (lacking < 0 && status) {
      // Times are written relative to the newest data, so nothing is drawn before the status has come.
      update(element, [answers.map(({ version }) => version), valuesOf(keys), page.width], () => draw(...answers.map(({ data }) => data)));
      errors.push(...answers.map(({ error }) => error));
      continue;
    } else if (answers[lacking]) {
      update(element, answers[lacking].error, () => message('This cannot be shown', `${answers[lacking].error} The page keeps trying.`));
    } else {
      update(element, 'loading', () => set(el('p.card.empty.loading', 'Reading the tables…'), { role: 'status' }));
    }
    stopped = true;
  }
  const error = errors.find(Boolean);
  fill($('#trouble'), error && `${error} What is shown may be out of date.`).hidden = !error;
  showLeftOut(shown);
  $('main').ariaBusy = String($('.loading') != null);
}

function render() {
  const theme = ['light', 'dark'].includes(param('theme')) ? param('theme') : systemDark.matches ? 'dark' : 'light';
  const sections = VIEWS.get(viewName())();
  const key = valuesOf(PAGE_KEYS) + theme;
  if (page.key !== key) {
    const subject = valuesOf(['view', 'route', 'method', 'incident', 'service', 'host']);
    const moved = page.subject != null && page.subject !== subject;
    page = { key, subject, width: innerWidth, navigated: true, scrollY: moved ? 0 : scrollY };
    document.documentElement.dataset.theme = theme;
    source.forget();
    fill($('main'), sections.map(({ id }) => set(el('section'), { id })));
    if (moved) $('main').focus({ preventScroll: true });
  }
  const status = source.get('status');
  update($('nav'), location.hash, navigation);
  update($('#scope'), [key, valuesOf(FLAME_KEYS)], scopeBar);
  if (status?.data) showStatus(status.data);
  drawSections(sections, status);
  page.navigated = false;
  document.title = `${$('h1')?.textContent ?? viewName()} · pollwatch`;
  scrollToPlace();
}

/** Goes to the section that `at` names, or back to where the page was, once enough of it is drawn. */
function scrollToPlace() {
  const target = [...$('main').children].find(({ id }) => id === param('at'));
  const busy = $('main').ariaBusy === 'true';
  if (target && page.at !== location.hash && (!busy || target.querySelector('h2'))) {
    if (page.at == null || page.atName !== param('at') || param('at') === 'code') target.scrollIntoView();
    set(page, { at: location.hash, atName: param('at'), scrollY: null });
  } else if (page.scrollY != null) {
    scrollTo(0, page.scrollY);
    if (!busy || page.scrollY === 0) page.scrollY = null;
  }
}

$('#theme').onclick = () => go(here({ theme: document.documentElement.dataset.theme === 'dark' ? 'light' : 'dark' }));
systemDark.onchange = render;
addEventListener('hashchange', () => {
  page.navigated = true;
  render();
});
addEventListener('resize', () => {
  page.width = innerWidth;
  render();
});
render();
