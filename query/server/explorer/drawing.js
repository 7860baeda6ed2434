// A neighbourhood as a picture. It is SVG, so that every node is a link that the keyboard can reach.

/** @import { Paint } from "./colors.js" */
/** @import { Body } from "./forces.js" */
/** @import { Landmark, Neighborhood, Tie } from "./types.js" */

import { svg } from "./dom.js";
import { arrange } from "./forces.js";
import { leadsTo, pointsAt } from "./link.js";
import { digits, edgeCount, shorten } from "./text.js";

/** @param {Tie} tie */
export const tieName = (tie) => `${tie.direction === "out" ? "→" : "←"} ${tie.type}`;

const centerRadius = 15;
const ruler = new OffscreenCanvas(1, 1).getContext("2d");

export class Drawing {
  /** @param {Neighborhood} neighborhood @param {Map<number, Paint>} paints By node number. @param {HTMLElement} frame */
  constructor({ center, neighbors, links }, paints, frame) {
    const { clientWidth: width, clientHeight: height } = frame;
    this.nodes = [center, ...neighbors];
    const room = Math.max(8, Math.min(32, Math.floor((width * height) / this.nodes.length / 480)));
    const names = this.nodes.map((node, i) => shorten(node.name, i ? room : 40));
    if (ruler) ruler.font = `11.5px ${getComputedStyle(frame).fontFamily}`;
    const widths = names.map((name, i) => Math.max(24, (ruler?.measureText(name).width ?? 0) * (i ? 1 : 1.3)));
    const bodies = arrange(widths, links ?? [], width, height);
    const most = Math.max(...neighbors.map((node) => node.degree));
    const radii = this.nodes.map((node, i) => (i ? 4 + 7 * Math.sqrt(node.degree / most) : centerRadius));

    const chords = (links ?? []).map(([a, b]) => {
      const [from, to] = [bodies[a + 1], bodies[b + 1]];
      return { ends: [a + 1, b + 1], element: svg("line", { x1: from.x, y1: from.y, x2: to.x, y2: to.y }) };
    });
    const spokes = neighbors.map((node, i) => ({
      ends: [0, i + 1],
      element: spoke(bodies[i + 1], radii[i + 1], node.ties),
    }));
    this.edges = [...chords, ...spokes];
    this.marks = this.nodes.map((node, i) => {
      const ties = neighbors[i - 1]?.ties ?? [];
      return mark(node, names[i], bodies[i], radii[i], paints.get(node.number)?.color ?? "", ties);
    });
    this.marks[0].classList.add("center");
    const among = svg("g", { class: "chords" }, ...chords.map(({ element }) => element));
    among.style.setProperty("--strength", String(Math.min(0.35, 3.2 / Math.sqrt(chords.length + 1))));
    this.element = svg(
      "svg",
      { viewBox: `${-width / 2} ${-height / 2} ${width} ${height}` },
      among,
      ...spokes.map(({ element }) => element),
      ...this.marks,
    );
  }

  /** Lets some nodes stand out, and one of them also with its edges and their ends. @param {(node: Landmark) => boolean} chosen */
  emphasize(chosen) {
    const lit = new Set(this.nodes.flatMap((node, i) => (chosen(node) ? i : [])));
    const [only] = lit.size === 1 ? lit : [];
    for (const { ends, element } of this.edges) {
      if (element.classList.toggle("lit", ends.includes(only))) for (const end of ends) lit.add(end);
    }
    for (const [i, element] of this.marks.entries()) element.classList.toggle("lit", lit.has(i));
    this.element.classList.toggle("dimmed", lit.size > 0);
  }
}

/** A line from the center, with a head at each end that an edge points to. @type {(body: Body, radius: number, ties: Tie[]) => SVGElement} */
function spoke({ x, y }, radius, ties) {
  const [start, end] = [centerRadius + 5, Math.hypot(x, y) - radius - 3];
  const heads = [
    ties.some((tie) => tie.direction === "out") && `M${end - 6} -3l6 3l-6 3`,
    ties.some((tie) => tie.direction === "in") && `M${end - 8} -3l-6 3l6 3`,
  ];
  const d = `M${start} 0H${end}${heads.filter(Boolean).join("")}`;
  return svg("path", { class: "spoke", d, transform: `rotate(${(Math.atan2(y, x) * 180) / Math.PI})` });
}

/** @type {(node: Landmark, name: string, body: Body, radius: number, color: string, ties: Tie[]) => SVGElement} */
function mark(node, name, { x, y }, radius, color, ties) {
  const details = ties.map((tie) => tieName(tie) + (tie.count > 1 ? ` × ${digits(tie.count)}` : ""));
  return svg(
    "a",
    { ...leadsTo(node.id), ...pointsAt(node), transform: `translate(${x} ${y})` },
    svg("title", {}, [node.name, edgeCount(node.degree), ...details].join("\n")),
    svg("circle", { r: radius, fill: color !== "" && color }),
    svg("text", { y: radius + 13 }, name),
  );
}
