// A flame graph, drawn from the top down. The address holds its zoom and its search.

import { h } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { go, here, param } from './address.js';
import { ARROW_KEYS, button, el, empty, legend, placed, searchBox, tag, toolbar } from './elements.js';
import { ancestorsOf, folded, stacksOf, treeOf, zoomTo, zoomedFrame } from './flame-tree.js';
import { bytes, count, duration, hash, percent } from './format.js';

/** @import { Frame } from './flame-tree.js' */
/** @import { Content, FlameGraph, FrameName, Name } from './types.js' */
/**
 * `amount` puts a weight into words. A differential graph is as wide as the larger of its sides.
 * @typedef {{ title: string, note: Content, amount: (weight: number) => string, isDifferential?: boolean, plumbing?: RegExp, blindSpot?: string }} Kind
 */

const FRAME_PX = 21;
const CHARACTER_PX = 7;
const FEWEST_CHARACTERS = 4;
const THINNEST_SHARE = 0.002;
const MOST_THIN_MATCHES = 200;

/** In thousandths of a sample. A few either way are noise, and stay pale. */
const NOISE = 10e3;

/** @type {Record<string, Kind> & { on_cpu: Kind }} */
export const GRAPHS = {
  on_cpu: { title: 'On the CPU', note: 'Width is CPU samples.', amount: (n) => count(n, 'sample'), blindSpot: 'cpu_profile' },
  blocked: { title: 'Blocked in polls', note: 'Width is the time of the polls that were found waiting, each finding under its commonest stack.', amount: duration },
  switches: { title: 'Context switches', note: 'Width is switches inside polls, and not time: it shows short waits too.', amount: (n) => count(n, 'switch'), blindSpot: 'sched_profile' },
  heap: {
    title: 'Live heap',
    note: 'Width is the bytes allocated less those freed in this time, scaled up from samples. Frees that name no stack are shared out by size.',
    amount: bytes,
    // Every allocation ends in these, which would hide who asked for it.
    plumbing: /^(alloc::(raw_vec|alloc)::|__rust_|dial9_\w+::memory_profiling::)/,
    blindSpot: 'allocations',
  },
};

/**
 * Drops modules or folders from the front of a name that does not fit, since its end says most.
 * @type {(name: string, characters: number) => string}
 */
const fitted = (name, characters) => {
  const parts = name.split(/(?<=::|.\/)(?!\{)/);
  while (parts.length > 1 && parts.join('').length >= characters) parts.shift();
  return parts.join('');
};

/** @type {(frame: Frame, of: (child: Frame) => number) => number} */
const sum = (frame, of) => [...frame.children.values()].reduce((total, child) => total + of(child), 0);

/**
 * The frames that are wide enough to see, with their places.
 * @type {(target: Frame, kind: Kind) => { frame: Frame, depth: number, left: number, width: number }[]}
 */
const layOut = (target, { isDifferential }) => {
  /** @type {Map<Frame, number>} */
  const widths = new Map();
  /** @type {(frame: Frame) => number} */
  const widthOf = (frame) => {
    const width = !isDifferential ? frame.weight : widths.get(frame)
      ?? sum(frame, widthOf) + Math.max(frame.weight - sum(frame, (child) => child.weight), frame.baseline - sum(frame, (child) => child.baseline));
    widths.set(frame, width);
    return width;
  };
  const boxes = ancestorsOf(target).map((frame, depth) => ({ frame, depth, left: 0, width: 1 }));
  let thinMatches = 0;
  /** @type {(frame: Frame, depth: number, start: number) => void} */
  const place = (frame, depth, start) => {
    const width = widthOf(frame) / widthOf(target);
    if (width < THINNEST_SHARE && !(frame.leadsToMatch && thinMatches++ < MOST_THIN_MATCHES)) return;
    boxes.push({ frame, depth, left: start, width });
    let left = start;
    for (const child of [...frame.children.values()].sort((a, b) => widthOf(b) - widthOf(a))) {
      place(child, depth + 1, left);
      left += widthOf(child) / widthOf(target);
    }
  };
  place(target, boxes.length, 0);
  return boxes;
};

/** @param {{ root: Frame, kind: Kind, zoom: string, widthPx: number }} props */
function Flames({ root, kind, zoom, widthPx }) {
  const [pointed, setPointed] = useState(/** @type {Frame | null} */ (null));
  /** @param {Frame} frame */
  const figures = ({ weight, baseline }) => (kind.isDifferential
    ? `${kind.amount(baseline)} before, at the same load; ${kind.amount(weight)} after`
    : `${kind.amount(weight)}, ${percent(weight / root.weight)} of all`);
  const target = useMemo(() => zoomedFrame(root, zoom), [root, zoom]);
  const canvas = useMemo(() => {
    const boxes = layOut(target, kind);
    const top = ancestorsOf(target).length;
    return tag('div.flame', {
      ...ARROW_KEYS,
      role: 'group',
      'aria-label': 'Flame graph. Arrow keys move, and Enter zooms.',
      style: { height: `${FRAME_PX * (1 + Math.max(...boxes.map(({ depth }) => depth)))}px` },
    }, boxes.map(({ frame, depth, left, width }) => {
      const change = (frame.weight - frame.baseline) / (Math.max(frame.weight, frame.baseline) + NOISE);
      const colour = kind.isDifferential
        ? { background: `color-mix(in srgb, var(--${change > 0 ? 'more' : 'less'}) ${Math.min(100, 130 * Math.abs(change))}%, var(--inset))` }
        : { '--hue': String(18 + (parseInt(hash(frame.text), 36) % 28)) };
      const point = () => setPointed(frame);
      return tag(`button.${frame.role}.${frame.matches ? 'match' : ''}.${depth < top ? 'ancestor' : ''}`, {
        key: frame.id,
        type: 'button',
        title: frame.text,
        'aria-label': `${frame.text}, ${figures(frame)}`,
        'data-row': depth,
        tabIndex: frame === target ? 0 : -1,
        style: { ...placed(left, width), top: `${depth * FRAME_PX}px`, ...colour },
        onClick: () => go(here({ zoom: zoomTo(frame) })),
        onMouseEnter: point,
        onFocus: point,
      }, width * widthPx > FEWEST_CHARACTERS * CHARACTER_PX && fitted(frame.text, (width * widthPx) / CHARACTER_PX));
    }));
  }, [target, widthPx]);
  const described = pointed && [pointed, ...ancestorsOf(pointed)].includes(root) ? pointed : target;
  return [canvas, el('p.status.muted', el('code', described.text), ` · ${figures(described)}`)];
}

/**
 * @param {{ graph: FlameGraph, kind: Kind, only: Record<string, Name>, suspect: Name, absent: Content, find: Name, whole: boolean, zoom: string, widthPx: number }} props
 */
function FlameCard({ graph, kind, only, suspect, absent, find, whole, zoom, widthPx }) {
  const stacks = useMemo(() => stacksOf(graph).filter(({ names }) => Object.entries(only)
    .every(([role, text]) => text == null || names.some((name) => name.role === role && name.text === text))), [graph, JSON.stringify(only)]);
  const wanted = (find ?? suspect ?? '').trim().toLowerCase();
  const { root, weight, baseline } = useMemo(() => {
    const found = new Set(wanted === '' ? [] : graph.names.filter((name) => name.text.toLowerCase().includes(wanted)));
    /** @param {FrameName} name */
    const isTelling = (name) => name.role !== 'library' || found.has(name) || !kind.plumbing?.test(name.text);
    const matching = stacks.filter(({ names }) => names.some((name) => found.has(name)));
    return {
      root: treeOf(stacks, (names) => (whole ? names : folded(names.filter(isTelling))), found),
      weight: matching.reduce((total, stack) => total + stack.weight, 0),
      baseline: matching.reduce((total, stack) => total + stack.baseline, 0),
    };
  }, [stacks, wanted, whole]);
  if (stacks.length === 0) return el('div.card.flame-card', toolbar(kind.title), empty(absent));
  const result = weight + baseline === 0 ? 'Not found'
    : kind.isDifferential ? `Found in ${kind.amount(baseline)} before, and ${kind.amount(weight)} after`
      : `Found in ${kind.amount(weight)}, ${percent(weight / root.weight)}`;
  return el('div.card.flame-card',
    toolbar(kind.title, [kind.note, graph.least > 1 && ` Branches under ${kind.amount(graph.least)} count with their caller.`], wanted !== '' && el('span.found', result)),
    el('div.toolbar.flame-controls',
      el('p.muted', !kind.isDifferential && legend([{ name: 'your code', colour: 'own' }, { name: 'libraries', colour: 'library' }]), 'Click a frame to zoom.'),
      el('label.muted', tag('input', { type: 'checkbox', checked: whole, onChange: () => go(here({ frames: whole ? null : 'all' })) }), ' Library frames'),
      searchBox('Find a function', find ?? suspect ?? '', (text) => ({ find: text || (suspect ? '' : null) })),
      button('Reset zoom', () => go(here({ zoom: null })))),
    h(Flames, { root, kind, zoom, widthPx }));
}

/**
 * `only` keeps the stacks under some service, route or location, since a file has one graph for all. `suspect` is highlighted
 * until a search is made.
 * @type {(graph: FlameGraph, kind: Kind, options: { absent: Content, only?: Record<string, Name>, suspect?: Name }) => Content}
 */
export const flameGraph = (graph, kind, { absent, only = {}, suspect = null }) => h(FlameCard, {
  graph, kind, only, suspect, absent, find: param('find'), whole: param('frames') === 'all', zoom: param('zoom') ?? '', widthPx: Math.min(1280, innerWidth) - 80,
});
