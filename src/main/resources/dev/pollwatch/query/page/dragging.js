// Selecting a range by dragging across a chart.

import { useRef, useState } from 'preact/hooks';
import { tag } from './elements.js';

/** @import { Content } from './types.js' */

const LEAST_DRAG_PX = 6;

/**
 * Its content has some equal steps between two margins. `onRange` is told the first and the last that were dragged over.
 * @param {{ steps: number, margins: { left: number, right: number }, onRange: (first: number, last: number) => void, children?: Content }} props
 */
export function Draggable({ steps, margins, onRange, children }) {
  const startX = useRef(/** @type {number | null} */ (null));
  const [band, setBand] = useState(/** @type {{ left: string, width: string } | null} */ (null));
  /** @param {PointerEvent} event */
  const frameOf = (event) => /** @type {HTMLElement} */ (event.currentTarget);
  /** @param {PointerEvent} event */
  const xOf = (event) => event.clientX - frameOf(event).getBoundingClientRect().left;
  const cancel = () => {
    startX.current = null;
    setBand(null);
  };
  return tag('div.draggable', {
    onPointerDown(/** @type {PointerEvent} */ event) {
      startX.current = event.button === 0 ? xOf(event) : null;
    },
    onPointerMove(/** @type {PointerEvent} */ event) {
      const from = startX.current;
      if (from == null || event.buttons === 0 || Math.abs(xOf(event) - from) < LEAST_DRAG_PX) return;
      frameOf(event).setPointerCapture(event.pointerId);
      setBand({ left: `${Math.min(from, xOf(event))}px`, width: `${Math.abs(xOf(event) - from)}px` });
    },
    onPointerUp(/** @type {PointerEvent} */ event) {
      const from = startX.current;
      const widthPx = frameOf(event).clientWidth - margins.left - margins.right;
      /** @param {number} x */
      const stepAt = (x) => Math.max(0, Math.min(steps - 1, Math.floor((steps * (x - margins.left)) / widthPx)));
      if (from != null && Math.abs(xOf(event) - from) >= LEAST_DRAG_PX) onRange(stepAt(Math.min(from, xOf(event))), stepAt(Math.max(from, xOf(event))));
      cancel();
    },
    onPointerCancel: cancel,
  }, children, band && tag('div.band', { style: band }));
}
