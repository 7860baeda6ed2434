/** @typedef {{x: number, y: number, zoom: number}} Shot At zoom 1, the square from −1 to 1 fills the view. */

const maxZoom = 300;
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

/** The share of the way left that an animation goes in so many milliseconds. @param {number} elapsed */
export const easing = (elapsed) => (stillness.matches ? 1 : 1 - Math.exp(-elapsed / 110));

/** A Camera turns places on the map into pixels, and glides to where it is sent. */
export class Camera {
  width = 1;
  height = 1;
  /** @type {Shot} */
  shot = { x: 0, y: 0, zoom: 1 };
  /** @type {Shot} */
  goal = this.shot;

  /** Pixels for each unit of the map. */
  get scale() {
    return this.shot.zoom * 0.46 * Math.min(this.width, this.height);
  }

  /** @param {number} x */
  pixelX(x) {
    return this.width / 2 + (x - this.shot.x) * this.scale;
  }

  /** @param {number} y */
  pixelY(y) {
    return this.height / 2 + (y - this.shot.y) * this.scale;
  }

  /**
   * The shot after zooming about a pixel, and then moving by some.
   * @param {{factor?: number, x?: number, y?: number, dx?: number, dy?: number}} move
   * @returns {Shot}
   */
  moved({ factor = 1, x = this.width / 2, y = this.height / 2, dx = 0, dy = 0 }) {
    const zoom = Math.max(0.5, Math.min(maxZoom, this.shot.zoom * factor));
    const scale = (this.scale * zoom) / this.shot.zoom;
    const along = (/** @type {number} */ center, /** @type {number} */ offset, /** @type {number} */ shift) =>
      Math.max(-1.2, Math.min(1.2, center + offset / this.scale - (offset + shift) / scale));
    return { x: along(this.shot.x, x - this.width / 2, dx), y: along(this.shot.y, y - this.height / 2, dy), zoom };
  }

  /** @param {Shot} shot */
  jump(shot) {
    this.shot = shot;
    this.goal = shot;
  }

  /** Goes a share of the way to the goal, and says whether it is still under way. @param {number} share */
  advance(share) {
    const { shot, goal } = this;
    const pixelsLeft =
      Math.hypot(goal.x - shot.x, goal.y - shot.y) * this.scale + Math.abs(goal.zoom / shot.zoom - 1) * this.width;
    if (pixelsLeft < 1) {
      this.shot = goal;
      return false;
    }
    // Easing the width of the view, not the zoom, keeps every dot on a straight path.
    const zoom = 1 / (1 / shot.zoom + share * (1 / goal.zoom - 1 / shot.zoom));
    this.shot = { x: shot.x + share * (goal.x - shot.x), y: shot.y + share * (goal.y - shot.y), zoom };
    return true;
  }
}
