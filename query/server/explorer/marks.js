// What is drawn over the dots: the selected node, those like it, and as many names as have room.

/** @import { Camera } from "./camera.js" */
/** @import { Cloud } from "./cloud.js" */
/** @import { Mention } from "./types.js" */

import { alike, dark, pointed, selected } from "./shared.js";
import { shorten } from "./text.js";

/** @typedef {{node: Mention, x: number, y: number, exact: boolean}} Spot */
/** @typedef {[left: number, top: number, right: number, bottom: number]} Box */

export const inks = () =>
  dark.value
    ? { paper: "#0f1218", ink: "#f1f3f8", faint: "#aab2c2" }
    : { paper: "#fbfbfd", ink: "#141824", faint: "#4d566a" };

export class Marks {
  /** The rows that stand in for nodes that the map's sample lacks. @type {Record<number, number>} */
  standIns = {};
  /** @type {{box: Box, node: Mention}[]} */
  names = [];

  /** @param {HTMLCanvasElement} canvas @param {Camera} camera */
  constructor(canvas, camera) {
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.camera = camera;
    this.family = getComputedStyle(canvas).fontFamily;
  }

  /** @type {(cloud: Cloud, nodes: (Mention | null)[]) => number[]} */
  rowsOf(cloud, nodes) {
    return nodes.flatMap((node) => (node && (cloud.rows.get(node.number) ?? this.standIns[node.number])) ?? []);
  }

  /** @type {(cloud: Cloud, nodes: (Mention | null)[]) => Spot[]} */
  spots(cloud, nodes) {
    return nodes.flatMap((node) => {
      const [row] = this.rowsOf(cloud, [node]);
      if (!node || row === undefined) return [];
      const [x, y] = [this.camera.pixelX(cloud.xy[2 * row]), this.camera.pixelY(cloud.xy[2 * row + 1])];
      return { node, x, y, exact: cloud.rows.has(node.number) };
    });
  }

  /** The node whose name is at a pixel. @type {(x: number, y: number) => Mention | undefined} */
  nodeAt(x, y) {
    return this.names.find(({ box }) => overlap(box, [x, y, x, y]))?.node;
  }

  /** @type {(cloud: Cloud, named: (row: number) => boolean) => void} */
  draw(cloud, named) {
    const { pen, camera } = this;
    const { ink, faint } = inks();
    const ratio = pen.canvas.width / camera.width;
    pen.setTransform(ratio, 0, 0, ratio, 0, 0);
    pen.clearRect(0, 0, camera.width, camera.height);
    Object.assign(pen, { textBaseline: "middle", lineJoin: "round" });
    this.names = [];
    const radius = 1.5 * cloud.radius(camera) + 2;
    const [center] = this.spots(cloud, [selected.value]);
    const hits = this.spots(cloud, alike.value);
    if (center) this.spokes(center, hits);
    for (const hit of hits) this.ring(hit, radius, 1.5);
    if (center) this.ring(center, radius + 3, 3);
    for (const spot of center ? [center, ...hits] : hits) {
      this.names.push({ box: [spot.x - radius, spot.y - radius, spot.x + radius, spot.y + radius], node: spot.node });
    }
    const lean = center ? hits.reduce((sum, hit) => sum + Math.sign(hit.y - center.y), 0) : 0;
    if (center) this.tag(center, lean < 0 ? radius + 19 : -radius - 19);
    pen.font = `600 12px ${this.family}`;
    for (const hit of hits) this.name(hit, radius + 3, 1, ink);
    pen.font = `11px ${this.family}`;
    this.nameLandmarks(cloud, named, radius, faint);
    for (const spot of this.spots(cloud, [pointed.value])) {
      if (spot.node.number === center?.node.number) continue;
      this.ring(spot, radius + 2, 2.5);
      this.tag(spot, -radius - 19);
    }
  }

  /** Names the nodes in view that have most edges. @type {(cloud: Cloud, named: (row: number) => boolean, gap: number, color: string) => void} */
  nameLandmarks(cloud, named, gap, color) {
    const { camera } = this;
    const marked = new Set(this.names.map(({ node }) => node.number));
    let tries = 300;
    for (const row of cloud.byDegree) {
      const x = camera.pixelX(cloud.xy[2 * row]);
      const y = camera.pixelY(cloud.xy[2 * row + 1]);
      if (x < 0 || y < 0 || x > camera.width || y > camera.height || !named(row) || marked.has(cloud.numbers[row]))
        continue;
      this.name({ node: cloud.nodes[row], x, y, exact: true }, gap, 20, color);
      if (--tries === 0) return;
    }
  }

  /** @type {(center: Spot, hits: Spot[]) => void} */
  spokes(center, hits) {
    const { pen } = this;
    pen.beginPath();
    for (const hit of hits) {
      pen.moveTo(center.x, center.y);
      pen.lineTo(hit.x, hit.y);
    }
    Object.assign(pen, { strokeStyle: `${inks().ink}55`, lineWidth: 1 }).stroke();
  }

  /** @type {(spot: Spot, radius: number, lineWidth: number) => void} */
  ring({ x, y, exact }, radius, lineWidth) {
    const { pen } = this;
    pen.setLineDash(exact ? [] : [3, 3]);
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    Object.assign(pen, { strokeStyle: inks().ink, lineWidth }).stroke();
    pen.setLineDash([]);
  }

  /** Writes a name beside its spot, if it keeps a margin from the others. @type {(spot: Spot, gap: number, margin: number, color: string) => void} */
  name({ node, x, y }, gap, margin, color) {
    const { pen } = this;
    const text = shorten(node.name, 30);
    const { width } = pen.measureText(text);
    const beside = [
      [x + gap, y],
      [x - gap - width, y],
    ];
    const aslant = margin > 1 ? [] : [14, -14].flatMap((drop) => beside.map(([left]) => [left, y + drop]));
    for (const [left, middle] of [...beside, ...aslant]) {
      if (left < 0 || left + width > this.camera.width) continue;
      /** @type {Box} */
      const room = [left - margin, middle - 6 - margin, left + width + margin, middle + 6 + margin];
      if (this.names.some(({ box }) => overlap(box, room))) continue;
      Object.assign(pen, { strokeStyle: `${inks().paper}e0`, lineWidth: 3.5, fillStyle: color });
      pen.strokeText(text, left, middle);
      pen.fillText(text, left, middle);
      this.names.push({ box: [left, middle - 7, left + width, middle + 7], node });
      return;
    }
  }

  /** Writes a name on a plate, so far below its spot. @type {(spot: Spot, drop: number) => void} */
  tag({ node, x, y }, drop) {
    const { pen } = this;
    pen.font = `600 13px ${this.family}`;
    const text = shorten(node.name, 60);
    const [width, height] = [pen.measureText(text).width + 16, 24];
    const inView = x > 0 && x < this.camera.width;
    const left = inView ? Math.max(0, Math.min(this.camera.width - width, x - width / 2)) : x - width / 2;
    const top = y + drop - height / 2;
    pen.beginPath();
    pen.roundRect(left, top, width, height, 6);
    Object.assign(pen, { fillStyle: inks().ink }).fill();
    Object.assign(pen, { fillStyle: inks().paper }).fillText(text, left + 8, top + height / 2 + 1);
    if (node === selected.value) this.names.push({ box: [left, top, left + width, top + height], node });
  }
}

/** @type {(a: Box, b: Box) => boolean} */
const overlap = (a, b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];
