// The map's two canvases, redrawn only when something has changed. The dots are on their own, since pointing at a node
// leaves them as they are.

/** @import { Paint } from "./colors.js" */

import { Camera, easing } from "./camera.js";
import { Cloud } from "./cloud.js";
import { colorOf } from "./colors.js";
import { Dots } from "./dots.js";
import { inks, Marks } from "./marks.js";

export class Scene {
  camera = new Camera();
  cloud = new Cloud([]);
  /** @type {Paint[]} */
  groups = [];
  /** The group that stands out, if one does. @type {Paint | null} */
  emphasized = null;
  #dotsChanged = false;
  #askedAt = 0;
  #shown = false;

  /** @param {HTMLCanvasElement} below @param {HTMLCanvasElement} above */
  constructor(below, above) {
    this.dots = new Dots(below);
    this.marks = new Marks(above, this.camera);
    new ResizeObserver(([{ contentRect }]) => {
      const { width, height } = contentRect;
      this.#shown = width >= 1 && height >= 1;
      if (!this.#shown) return;
      Object.assign(this.camera, { width, height });
      const ratio = Math.min(devicePixelRatio, 2);
      for (const canvas of [below, above]) {
        Object.assign(canvas, { width: Math.ceil(width * ratio), height: Math.ceil(height * ratio) });
      }
      this.#dotsChanged = true;
      this.#draw();
    }).observe(above);
  }

  redraw() {
    this.#dotsChanged = true;
    this.redrawMarks();
  }

  redrawMarks() {
    if (this.#askedAt) return;
    this.#askedAt = performance.now();
    requestAnimationFrame(() => {
      const elapsed = Math.max(8, performance.now() - this.#askedAt);
      this.#askedAt = 0;
      if ([this.camera.advance(easing(elapsed)), this.cloud.advance(easing(elapsed / 2))].includes(true)) this.redraw();
      const moving = this.#askedAt > 0;
      this.#draw();
      this.#dotsChanged = moving;
    });
  }

  #draw() {
    if (!this.#shown) return;
    if (this.#dotsChanged) this.dots.draw(this.cloud, this.camera, this.#layers(), inks().paper);
    const rows = this.emphasized && new Set(this.emphasized.rows);
    this.marks.draw(this.cloud, (row) => !rows || rows.has(row));
  }

  /** Grey lies underneath, and small groups over large ones. */
  #layers() {
    const height = (/** @type {Paint} */ group) =>
      group === this.emphasized ? 1 : -group.rows.length - (group.color ? 0 : this.cloud.nodes.length);
    return this.groups
      .toSorted((a, b) => height(a) - height(b))
      .map((group) => ({
        rows: group.rows,
        color: colorOf(group),
        opacity: !this.emphasized || group === this.emphasized ? 0.85 : 0.1,
      }));
  }
}
