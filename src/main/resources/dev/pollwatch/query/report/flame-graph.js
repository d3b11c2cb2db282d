// Flame graphs, drawn from the top down. The address holds one zoom and one search for all of them.

const FRAME_PX = 21;
const CHARACTER_PX = 7;
const FEWEST_CHARACTERS = 4;
const THINNEST_SHARE = 0.002;
const MOST_THIN_MATCHES = 200;
const LEAVES_WITHOUT_OWN = 3;

/** Every allocation ends in these, which would hide who asked for it. */
const ALLOCATOR = /^(alloc::(raw_vec|alloc)::|__rust_|dial9_\w+::memory_profiling::)/;

const isOrigin = (name) => !['own', 'library', 'fold'].includes(name.role);

/** Turns the flat nodes back into stacks, root first, each with the weights that end there. */
function stacksOf(graph) {
  const stacks = [];
  const path = [];
  for (let i = 0; i < graph.nodes.length; i += 4) {
    const [depth, name, weight, baseline] = graph.nodes.slice(i, i + 4);
    const caller = path[depth - 1];
    if (caller) set(caller, { weight: caller.weight - weight, baseline: caller.baseline - baseline });
    path[depth] = { names: [...(caller?.names ?? []), graph.names[name]], weight, baseline };
    stacks.push(path[depth]);
  }
  // A file has one graph for all its services and routes.
  const has = (stack, role) => param(role) == null || stack.names.some((name) => name.role === role && name.text === param(role));
  return stacks.filter((stack) => (stack.weight > 0 || stack.baseline > 0) && (source.live || (has(stack, 'service') && has(stack, 'route'))));
}

/**
 * Puts own code first. The libraries that lead to it are dropped, and any other run of library
 * frames becomes one, but for the call that own code made and the leaf.
 */
function folded(names) {
  const fold = (run) => (run.length < 2 ? run : [{ text: 'library frames', role: 'fold', hidden: run }]);
  const kept = [];
  let run = [];
  let ownSeen = false;
  for (const name of names) {
    if (name.role === 'library') {
      run.push(name);
    } else {
      kept.push(...(ownSeen ? fold(run) : []), name);
      ownSeen ||= name.role === 'own';
      run = [];
    }
  }
  return ownSeen
    ? [...kept, ...run.slice(0, 1), ...fold(run.slice(1, -1)), ...run.slice(1).slice(-1)]
    : [...kept, ...fold(run.slice(0, -LEAVES_WITHOUT_OWN)), ...run.slice(-LEAVES_WITHOUT_OWN)];
}

/**
 * A frame's key depends on the origins and own frames above it, and not on the libraries between
 * them. So a zoom outlasts folding, and holds in the other graphs.
 */
function treeOf(stacks, matches, plumbing) {
  const telling = (name) => name.role !== 'library' || matches(name) || !plumbing?.test(name.text);
  const frameOf = (name, parent) => {
    const isLibrary = name.role === 'library' || name.role === 'fold';
    const key = parent ? hash(`${(isLibrary ? parent : parent.anchor).key} ${name.text}`) : '';
    const frame = { text: name.text, role: name.role, key, parent, weight: 0, baseline: 0, children: new Map() };
    return set(frame, { anchor: isLibrary ? parent.anchor : frame });
  };
  const root = frameOf({ text: 'all', role: 'all' }, null);
  for (const stack of stacks) {
    let frame = root;
    const matching = stack.names.some(matches);
    for (const name of [null, ...(param('frames') === 'all' ? stack.names : folded(stack.names.filter(telling)))]) {
      if (name) {
        const id = `${name.role} ${name.text}`;
        if (!frame.children.has(id)) frame.children.set(id, frameOf(name, frame));
        frame = frame.children.get(id);
        frame.match ||= (name.hidden ?? [name]).some(matches);
      }
      frame.leadsToMatch ||= matching;
      frame.weight += stack.weight;
      frame.baseline += stack.baseline;
    }
  }
  // A lone service says nothing that the scope does not.
  return root.children.size === 1 ? set([...root.children.values()][0], { parent: null }) : root;
}

const ancestorsOf = (frame) => (frame.parent ? [...ancestorsOf(frame.parent), frame.parent] : []);

/** The frame's key, and then those to fall back on in a graph that lacks it. */
const zoomTo = (frame) => (frame.parent
  ? [...new Set([frame, frame.anchor, ...ancestorsOf(frame).filter((one) => one.parent && isOrigin(one)).reverse()])].map(({ key }) => key).join('.')
  : null);
const zoomToLocation = (service, name) => hash(`${hash(` ${service}`)} ${name}`);

function zoomedFrame(root) {
  const widest = new Map();
  const visit = (frame) => {
    if (!(widest.get(frame.key)?.weight >= frame.weight)) widest.set(frame.key, frame);
    frame.children.forEach(visit);
  };
  visit(root);
  return (param('zoom') ?? '').split('.').map((key) => key && widest.get(key)).find(Boolean) ?? root;
}

/** Drops modules or folders from the front of a name that does not fit, since its end says most. */
function fitted(name, characters) {
  const parts = name.split(/(?<=::|.\/)(?!\{)/);
  while (parts.length > 1 && parts.join('').length >= characters) parts.shift();
  return parts.join('');
}

/** `amount` puts a weight into words. A differential graph is as wide as the larger of its sides. */
function flameCanvas(root, status, { amount, differential }) {
  const target = zoomedFrame(root);
  const canvasPx = $('main').clientWidth - 80;
  const buttons = new Map();
  const widthOf = (frame) => (frame.width ??= differential ? ownWidth(frame) + sum(frame, widthOf) : frame.weight);
  const sum = (frame, of) => [...frame.children.values()].reduce((total, child) => total + of(child), 0);
  const ownWidth = (frame) => Math.max(frame.weight - sum(frame, (child) => child.weight), frame.baseline - sum(frame, (child) => child.baseline));
  const figures = (frame) => (differential
    ? `${amount(frame.baseline)} before, at the same load; ${amount(frame.weight)} after`
    : `${amount(frame.weight)}, ${percent(frame.weight / root.weight)} of all`);
  const describe = (frame) => fill(status, el('code', frame.text), ` · ${figures(frame)}`);
  let thinMatches = 0;

  function draw(frame, depth, left, width) {
    const element = button(width * canvasPx > FEWEST_CHARACTERS * CHARACTER_PX && fitted(frame.text, (width * canvasPx) / CHARACTER_PX),
      () => go(here({ zoom: zoomTo(frame) })), `button.${frame.role}.${frame.match ? 'match' : ''}`);
    placed(element, left, width).style.top = `${depth * FRAME_PX}px`;
    if (differential) {
      // A few samples either way are noise, and stay pale.
      const NOISE = 10e3;
      const change = (frame.weight - frame.baseline) / (Math.max(frame.weight, frame.baseline) + NOISE);
      element.style.background = `color-mix(in srgb, var(--${change > 0 ? 'more' : 'less'}) ${Math.min(100, 130 * Math.abs(change))}%, var(--inset))`;
    } else {
      element.style.setProperty('--hue', 18 + (parseInt(hash(frame.text), 36) % 28));
    }
    set(element, { ariaLabel: printable(`${frame.text}, ${figures(frame)}`), onmouseenter: () => describe(frame), onfocus: () => describe(frame) });
    buttons.set(keyed(`${status.dataset.key} ${frame.key}`, titled(element, frame.text)), { frame, depth, left });
    return element;
  }

  function place(frame, depth, left) {
    const width = widthOf(frame) / widthOf(target);
    if (width < THINNEST_SHARE && !(frame.leadsToMatch && thinMatches++ < MOST_THIN_MATCHES)) return;
    draw(frame, depth, left, width);
    for (const child of [...frame.children.values()].sort((a, b) => widthOf(b) - widthOf(a))) {
      place(child, depth + 1, left);
      left += widthOf(child) / widthOf(target);
    }
  }

  const ancestors = ancestorsOf(target);
  ancestors.forEach((frame, depth) => draw(frame, depth, 0, 1).classList.add('ancestor'));
  place(target, ancestors.length, 0);
  const all = [...buttons.keys()];
  const canvas = set(el('div.flame', all), { role: 'group', ariaLabel: 'Flame graph. Arrow keys move, and Enter zooms.' });
  canvas.style.height = `${FRAME_PX * (1 + Math.max(...all.map((one) => buttons.get(one).depth)))}px`;
  arrowKeys(canvas, all, all[ancestors.length], (current, key) => {
    const { frame, depth } = buttons.get(current);
    const row = all.filter((one) => buttons.get(one).depth === depth);
    return key === 'Up' ? all.find((one) => buttons.get(one).frame === frame.parent)
      : key === 'Down' ? all.find((one) => buttons.get(one).frame.parent === frame)
        : row[row.indexOf(current) + (key === 'Left' ? -1 : 1)];
  });
  describe(target);
  return canvas;
}

/**
 * Cards for some graphs, under one set of controls. Each has a `graph`, a `title`, a `note`, an
 * `amount(weight)`, and what to say if it is `absent`. `suspect` is highlighted until a search is made.
 */
function flameGraphs(graphs, suspect) {
  const wanted = () => (param('find') ?? suspect ?? '').trim().toLowerCase();
  const cards = graphs.map((one) => ({ ...one, stacks: stacksOf(one.graph), box: el('div.card.flame-card') }))
    .filter(({ stacks, absent }) => stacks.length > 0 || absent);

  function draw({ graph, stacks, box, title, note, absent, plumbing, ...options }) {
    if (stacks.length === 0) return fill(box, toolbar(title), empty(absent));
    const text = wanted();
    const found = new Set(text === '' ? [] : graph.names.filter((name) => name.text.toLowerCase().includes(text)));
    const matches = (name) => found.has(name);
    const root = treeOf(stacks, matches, plumbing);
    const weight = stacks.filter((stack) => stack.names.some(matches)).reduce((total, stack) => total + stack.weight, 0);
    const status = keyed(title, el('p.status.muted'));
    const cut = graph.least > 1 && ` Branches under ${options.amount(graph.least)} count with their caller.`;
    return fill(box,
      toolbar(title, [note, cut], text !== '' && el('span.found', weight > 0 ? `Found in ${options.amount(weight)}, ${percent(weight / root.weight)}` : 'Not found')),
      flameCanvas(root, status, options), status);
  }

  const whole = keyed('frames', set(el('input'), {
    type: 'checkbox', checked: param('frames') === 'all', onchange: () => go(here({ frames: whole.checked ? 'all' : null })),
  }));
  const search = searchBox('Find a function', param('find') ?? suspect, (text) => {
    remember({ find: text || (suspect ? '' : null) });
    cards.forEach(draw);
  });
  return [
    cards.some(({ stacks }) => stacks.length > 0) && el('div.toolbar.flame-controls',
      el('p.muted', !graphs[0].differential && legend([{ name: 'your code', colour: 'own' }, { name: 'libraries', colour: 'library' }]), 'Click a frame to zoom.'),
      el('label.muted', whole, ' Library frames'), search,
      keyed('reset', button('Reset zoom', () => go(here({ zoom: null }))))),
    cards.map(draw),
  ];
}

const FLAME_KEYS = ['zoom', 'frames'];

/** `first` names the graphs of which only the first with data is wanted. */
function codeGraphs(code, blindSpots, { first, suspect } = {}) {
  const why = (name) => blindSpots.filter((spot) => spot.name === name).map(blindSpotText)[0];
  const graphs = {
    on_cpu: { title: 'On the CPU', note: 'Width is CPU samples.', amount: (n) => count(n, 'sample'), absent: why('cpu_profile') ?? 'No CPU samples were recorded here.' },
    blocked: { title: 'Blocked in polls', note: 'Width is the time of the polls that were found waiting, each finding under its commonest stack.', amount: duration },
    switches: {
      title: 'Context switches in polls',
      note: 'Width is switches, and not time: it shows short waits too.',
      amount: (n) => count(n, 'switch'),
      absent: why('sched_profile'),
    },
    heap: { title: 'Live heap', note: 'Width is the bytes allocated less those freed in this time, so what was live before reading began is not in it. They are scaled up from samples, and frees that name no stack are shared out by size.', amount: bytes, plumbing: ALLOCATOR },
  };
  const best = first?.find((key) => code[key].total > 0) ?? 'on_cpu';
  return flameGraphs((first ? [best] : Object.keys(graphs)).map((key) => ({ ...graphs[key], graph: code[key] })), suspect);
}
