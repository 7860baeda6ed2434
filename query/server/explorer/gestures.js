/** @import { Camera } from "./camera.js" */

/** @typedef {Parameters<Camera["moved"]>[0]} Move */

/**
 * Turns drags, pinches and the wheel into moves, and tells clicks from drags.
 * @param {HTMLElement} surface
 * @param {object} on
 * @param {(move: Move) => void} on.move
 * @param {(x: number, y: number) => void} on.hover
 * @param {(x: number, y: number) => void} on.click
 */
export function listenForGestures(surface, on) {
  const clickSlack = 5;
  /** @type {Map<number, {x: number, y: number}>} */
  const pointers = new Map();
  let travelled = 0;

  surface.onpointerdown = (event) => {
    if (event.button) return;
    if (!pointers.size) travelled = 0;
    pointers.set(event.pointerId, { x: event.offsetX, y: event.offsetY });
    surface.setPointerCapture(event.pointerId);
  };
  surface.onpointermove = ({ pointerId, offsetX: x, offsetY: y }) => {
    const before = pointers.get(pointerId);
    if (!before) return on.hover(x, y);
    const other = [...pointers.values()].find((pointer) => pointer !== before);
    pointers.set(pointerId, { x, y });
    travelled += Math.hypot(x - before.x, y - before.y);
    if (!other) return on.move({ dx: x - before.x, dy: y - before.y });
    const factor =
      Math.hypot(x - other.x, y - other.y) / Math.max(1, Math.hypot(before.x - other.x, before.y - other.y));
    on.move({ factor, x: (x + other.x) / 2, y: (y + other.y) / 2, dx: (x - before.x) / 2, dy: (y - before.y) / 2 });
  };
  surface.onpointerup = (event) => {
    if (pointers.delete(event.pointerId) && travelled < clickSlack) on.click(event.offsetX, event.offsetY);
  };
  surface.onpointercancel = (event) => pointers.delete(event.pointerId);
  surface.onpointerleave = () => on.hover(Number.NaN, Number.NaN);
  surface.onwheel = (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
    const speed = event.ctrlKey ? 0.01 : 0.002; // A pinch on a touchpad comes as a slow wheel with Ctrl.
    on.move({ factor: Math.exp(-pixels * speed), x: event.offsetX, y: event.offsetY });
  };
}

/** @type {Record<string, Move>} */
export const keyMoves = {
  ArrowLeft: { dx: 160 },
  ArrowRight: { dx: -160 },
  ArrowUp: { dy: 160 },
  ArrowDown: { dy: -160 },
  "+": { factor: 2 },
  "=": { factor: 2 },
  "-": { factor: 0.5 },
};
