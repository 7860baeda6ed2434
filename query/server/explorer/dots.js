// Dots are stamped straight into pixels. That costs the same few milliseconds with or without a graphics card, where
// 20,000 canvas paths may cost a hundred.

/** @import { Camera } from "./camera.js" */
/** @import { Cloud } from "./cloud.js" */

/** @typedef {{rows: number[], color: string, opacity: number}} Layer */

const radiusSteps = 4;

/** @type {Uint8Array[]} */
const stamps = [];

/** How much of each pixel of a square a disc covers, out of 255. @param {number} step The radius in radiusSteps. */
function stampOf(step) {
  const radius = step / radiusSteps;
  const reach = Math.ceil(radius - 0.5);
  const side = 2 * reach + 1;
  return Uint8Array.from({ length: side * side }, (_, i) => {
    const distance = Math.hypot((i % side) - reach, Math.floor(i / side) - reach);
    return 255 * Math.max(0, Math.min(1, radius + 0.5 - distance));
  });
}

/** An opaque pixel as a little-endian machine holds it. @param {string} color Such as #3d7eea. */
function pixelOf(color) {
  const rgb = Number.parseInt(color.slice(1), 16);
  return 0xff000000 | ((rgb & 0xff) << 16) | (rgb & 0xff00) | (rgb >> 16);
}

export class Dots {
  image = new ImageData(1, 1);
  pixels = new Int32Array(this.image.data.buffer);

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
  }

  /** @type {(cloud: Cloud, camera: Camera, layers: Layer[], background: string) => void} */
  draw(cloud, camera, layers, background) {
    const { width, height } = this.canvas;
    if (this.image.width !== width || this.image.height !== height) {
      this.image = new ImageData(width, height);
      this.pixels = new Int32Array(this.image.data.buffer);
    }
    this.pixels.fill(pixelOf(background));
    const ratio = width / camera.width;
    const [left, top, scale] = [camera.pixelX(0) * ratio, camera.pixelY(0) * ratio, camera.scale * ratio];
    const steps = cloud.radius(camera) * ratio * radiusSteps;
    for (const { rows, color, opacity } of layers) {
      const pixel = pixelOf(color);
      for (const row of rows) {
        const step = Math.round(steps * cloud.sizes[row]);
        stamps[step] ??= stampOf(step);
        this.stamp(
          stamps[step],
          Math.floor(left + cloud.xy[2 * row] * scale),
          Math.floor(top + cloud.xy[2 * row + 1] * scale),
          pixel,
          opacity,
        );
      }
    }
    this.canvas.getContext("2d", { alpha: false })?.putImageData(this.image, 0, 0);
  }

  /** @type {(stamp: Uint8Array, x: number, y: number, pixel: number, opacity: number) => void} */
  stamp(stamp, x, y, pixel, opacity) {
    const { pixels } = this;
    const { width, height } = this.image;
    const side = Math.sqrt(stamp.length) | 0;
    const left = x - (side >> 1);
    const top = y - (side >> 1);
    const from = Math.max(0, -left);
    const to = Math.min(side, width - left);
    if (from >= to) return;
    const strength = (opacity * 256) | 0;
    for (let line = Math.max(0, -top); line < side && top + line < height; line++) {
      for (let i = from, at = (top + line) * width + left + from; i < to; i++, at++) {
        const share = (stamp[line * side + i] * strength) >> 8;
        const old = pixels[at];
        // Red and blue are far enough apart in the word to be blended by one multiplication.
        const redBlue = Math.imul(pixel & 0xff00ff, share) + Math.imul(old & 0xff00ff, 256 - share);
        const green = (pixel & 0xff00) * share + (old & 0xff00) * (256 - share);
        pixels[at] = 0xff000000 | ((redBlue >>> 8) & 0xff00ff) | ((green >> 8) & 0xff00);
      }
    }
  }
}
