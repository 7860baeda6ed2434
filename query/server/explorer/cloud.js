/** @import { Camera, Shot } from "./camera.js" */
/** @import { Landmark } from "./types.js" */

/** A Cloud is the nodes of a map, each at a row, and their places as they drift towards the latest frame. */
export class Cloud {
  /** @param {Landmark[]} nodes */
  constructor(nodes) {
    this.nodes = nodes;
    this.numbers = nodes.map((node) => node.number);
    this.rows = new Map(this.numbers.map((number, row) => [number, row]));
    this.byDegree = Uint32Array.from(nodes.keys()).sort((a, b) => nodes[b].degree - nodes[a].degree);
    const usual = Math.max(1, nodes[this.byDegree[nodes.length >> 1]]?.degree ?? 1);
    this.sizes = Float32Array.from(nodes, (node) => Math.max(0.75, Math.min(1.9, (node.degree / usual) ** 0.2)));
    this.xy = new Float32Array(2 * nodes.length);
    this.goal = this.xy;
    this.reach = [1, 1];
  }

  /** Scales a frame into the square from −1 to 1, and sets off for it. @param {number[]} xy */
  aim(xy) {
    const [low, high] = [
      [xy[0], xy[1]],
      [xy[0], xy[1]],
    ];
    xy.forEach((value, i) => {
      low[i % 2] = Math.min(low[i % 2], value);
      high[i % 2] = Math.max(high[i % 2], value);
    });
    const side = Math.max(high[0] - low[0], high[1] - low[1], 1);
    this.reach = high.map((end, i) => Math.max(0.3, (end - low[i]) / side));
    const first = this.goal === this.xy;
    this.goal = Float32Array.from(xy, (value, i) => (2 * value - low[i % 2] - high[i % 2]) / side);
    if (first) this.xy.set(this.goal);
  }

  /** Goes a share of the way to the latest frame, and says whether it is still under way. @param {number} share */
  advance(share) {
    const { xy, goal } = this;
    let farthest = 0;
    for (let i = 0; i < xy.length; i++) {
      farthest = Math.max(farthest, Math.abs(goal[i] - xy[i]));
      xy[i] += share * (goal[i] - xy[i]);
    }
    if (farthest < 1e-3) xy.set(goal);
    return farthest >= 1e-3;
  }

  /** The radius in pixels of a dot of size 1. Dots grow more slowly than the gaps between them. @param {Camera} camera */
  radius(camera) {
    const gap = camera.scale / camera.shot.zoom / Math.sqrt(this.nodes.length);
    return Math.max(1, Math.min(4.5, 0.5 * gap ** 0.8 * camera.shot.zoom ** 0.4));
  }

  /** The node at a pixel, or near it. @type {(camera: Camera, x: number, y: number) => Landmark | null} */
  nodeAt(camera, x, y) {
    let [nearest, reach] = [-1, 14 ** 2];
    for (let row = 0; row < this.nodes.length; row++) {
      const distance = (camera.pixelX(this.xy[2 * row]) - x) ** 2 + (camera.pixelY(this.xy[2 * row + 1]) - y) ** 2;
      if (distance < reach) [nearest, reach] = [row, distance];
    }
    return this.nodes[nearest] ?? null;
  }

  /** A shot of all the dots. @type {(camera: Camera) => Shot} */
  whole({ width, height }) {
    return { x: 0, y: 0, zoom: Math.min(width / this.reach[0], height / this.reach[1]) / Math.min(width, height) };
  }

  /** A shot of one row with most of some others, and enough around them to find one's bearings. @type {(camera: Camera, row: number, others: number[]) => Shot} */
  around(camera, row, others) {
    const [x, y] = this.goal.subarray(2 * row);
    const distances = others.map((other) => Math.hypot(this.goal[2 * other] - x, this.goal[2 * other + 1] - y));
    const reach = distances.sort((a, b) => a - b)[Math.floor(0.7 * distances.length)] ?? 0;
    const zoom = Math.min(0.5 / reach, Math.max(3, Math.sqrt(this.nodes.length / 80)));
    const whole = this.whole(camera);
    return zoom > 1.5 * whole.zoom ? { x, y, zoom } : whole;
  }
}
