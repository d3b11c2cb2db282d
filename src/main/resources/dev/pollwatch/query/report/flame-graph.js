// Flame graphs, drawn from the top down. A frame is a button that zooms to it.

const FRAME_PX = 21;
const CHARACTER_PX = 7;
const THINNEST_SHARE = 0.002;
const FRAMES_KEPT_WITHOUT_OWN = 5;

const newFrame = (name, parent) => ({ ...name, parent, samples: 0, children: new Map() });

/** Turns the flat nodes back into stacks, root first, each with the samples that end there. */
function stacksOf(graph) {
  const stacks = [];
  const path = [];
  for (let i = 0; i < graph.nodes.length; i += 3) {
    const [depth, name, samples] = graph.nodes.slice(i, i + 3);
    const caller = path[depth - 1];
    if (caller) caller.samples -= samples;
    path[depth] = { names: [...(caller?.names ?? []), graph.names[name]], samples };
    stacks.push(path[depth]);
  }
  return stacks.filter((stack) => stack.samples > 0);
}

/** Drops the frames by which the runtime reaches a task. They are the same in every stack. */
function withoutRuntime([origin, ...frames]) {
  const firstOwn = frames.findIndex((frame) => frame.own);
  return [origin, ...frames.slice(firstOwn < 0 ? -FRAMES_KEPT_WITHOUT_OWN : firstOwn)];
}

function treeOf(graph, stacks, shorten) {
  const root = { ...newFrame({ text: 'all' }, null), samples: graph.samples };
  for (const stack of stacks) {
    let frame = root;
    for (const name of shorten ? withoutRuntime(stack.names) : stack.names) {
      if (!frame.children.has(name)) frame.children.set(name, newFrame(name, frame));
      frame = frame.children.get(name);
      frame.samples += stack.samples;
    }
  }
  return root;
}

/** Drops modules or folders from the front of a name that does not fit, since its end says most. */
function fitted(name, characters) {
  const parts = name.split(/(?<=::|\/)(?!\{)/);
  while (parts.length > 1 && parts.join('').length >= characters) parts.shift();
  return parts.join('');
}

/** Fills a card, and returns the actions that zoom to each spawn location. */
function showFlameGraph(card, graph, { title, note, noun, absent }) {
  if (graph.samples === 0) {
    fill(card, el('h3', title), el('p.empty', absent));
    return new Map();
  }
  const stacks = stacksOf(graph);
  const canvas = el('div.flame');
  const status = el('p.flame-status.muted');
  const search = searchBox('Highlight a function', () => zoom(focus));
  const reset = button('Reset zoom', () => zoom(root));
  const whole = Object.assign(el('input'), { type: 'checkbox', onchange: () => zoom(root = treeOf(graph, stacks, !whole.checked)) });
  let root = treeOf(graph, stacks, true);
  let focus = root;
  let canvasPx = 0;

  const describe = (frame) => fill(status,
    el('code', frame.text), ` · ${count(frame.samples, noun)}, ${percent(frame.samples / graph.samples)} of all`);

  function frameButton(frame, depth, left, width) {
    const element = button(fitted(frame.text, (width * canvasPx) / CHARACTER_PX), () => zoom(frame));
    const hash = [...frame.text].reduce((sum, character) => (31 * sum + character.codePointAt(0)) % 997, 0);
    element.style.cssText = `top: ${depth * FRAME_PX}px; left: ${100 * left}%; width: ${100 * width}%; --hue: ${18 + (hash % 28)}`;
    element.classList.toggle('own', Boolean(frame.own));
    element.classList.toggle('origin', frame.parent === root);
    element.classList.toggle('match', search.value !== '' && frame.text.toLowerCase().includes(search.value.toLowerCase()));
    element.title = printable(frame.text);
    element.onmouseenter = element.onfocus = () => describe(frame);
    return element;
  }

  function zoom(target) {
    focus = target;
    canvasPx = canvas.clientWidth;
    const ancestors = [];
    for (let frame = target.parent; frame; frame = frame.parent) ancestors.unshift(frame);
    const buttons = ancestors.map((frame, depth) => frameButton(frame, depth, 0, 1));
    buttons.forEach((element) => element.classList.add('ancestor'));
    let deepest = 0;
    const place = (frame, depth, left) => {
      const width = frame.samples / target.samples;
      if (width < THINNEST_SHARE) return;
      deepest = Math.max(deepest, depth);
      buttons.push(frameButton(frame, depth, left, width));
      for (const child of [...frame.children.values()].sort((a, b) => b.samples - a.samples)) {
        place(child, depth + 1, left);
        left += child.samples / target.samples;
      }
    };
    place(target, ancestors.length, 0);
    fill(canvas, buttons).style.height = `${(deepest + 1) * FRAME_PX}px`;
    reset.disabled = target === root;
    describe(target);
  }

  const cut = graph.least_samples > 1 && ` Branches under ${count(graph.least_samples, noun)} count with their caller.`;
  fill(card, toolbar(title, [note, ' Click a frame to zoom.', cut], el('label.muted', whole, ' Runtime frames'), search, reset),
    canvas, status);
  zoom(root);
  redraws.push(() => zoom(focus));
  return new Map([...root.children.keys()].map((origin) => [origin.text, () => {
    zoom(root.children.get(origin));
    card.scrollIntoView();
  }]));
}
