/** @import { Paint } from "./colors.js" */
/** @import { Route } from "./route.js" */
/** @import { Neighborhood } from "./types.js" */

import { ask } from "./api.js";
import { legend, paint } from "./colors.js";
import { fill, html, loading, notice, part } from "./dom.js";
import { Drawing, tieName } from "./drawing.js";
import { go, watch } from "./route.js";
import { pointed } from "./shared.js";
import { count, digits } from "./text.js";

const frame = part("drawing", HTMLElement);
const bar = part("ties", HTMLElement);
const cover = part("neighbors-notice", HTMLElement);

/** @type {Drawing | undefined} */
let drawing;
let draw = () => {};

export function startNeighbors() {
  watch(["view", "node", "type", "direction", "page", "color"], (route, signal) => {
    if (route.view !== "neighbors") return fill(cover, notice("Reading the neighbours…"));
    if (!route.node)
      return fill(cover, notice("No node is selected", "Find one, or pick one on the map, to see its neighbours."));
    return loading(cover, signal, () => show(route, signal));
  });
  new ResizeObserver(() => draw()).observe(frame);
  pointed.onChange(() => drawing?.emphasize((node) => node.number === pointed.value?.number));
}

/** @type {(route: Route, signal: AbortSignal) => Promise<void>} */
async function show(route, signal) {
  const page = Math.max(0, Number.parseInt(route.page, 10) - 1 || 0);
  const choice = { id: route.node, type: route.type, direction: route.direction || "both", page };
  /** @type {Neighborhood} */
  const neighborhood = await ask("neighborhood", choice, signal);
  if (!neighborhood.ties) return fill(cover, notice("It has no edges", "Nothing leads to or from this node."));

  const numbers = [neighborhood.center, ...neighborhood.neighbors].map((node) => node.number).sort((a, b) => a - b);
  const groups = await paint(route.color, numbers, signal, false);
  const paints = new Map(groups.flatMap((group) => group.rows.map((row) => [numbers[row], group])));
  const emphasize = (/** @type {Paint | null} */ group) =>
    drawing?.emphasize((node) => paints.get(node.number) === group);
  fill(part("neighbors-legend", HTMLElement), ...legend(groups, emphasize));
  const focused = [...bar.querySelectorAll("button")].findIndex((button) => button.matches(":focus"));
  fill(bar, tieChoices(neighborhood, route), pager(neighborhood, Math.min(page, neighborhood.pages - 1)));
  bar.querySelectorAll("button")[focused]?.focus();
  fill(cover);
  let drawnAt = "";
  draw = () => {
    const size = `${frame.clientWidth} ${frame.clientHeight}`;
    if (!frame.clientWidth || size === drawnAt) return;
    drawnAt = size;
    drawing = new Drawing(neighborhood, paints, frame);
    fill(frame, drawing.element);
  };
  draw();
}

/** @type {(neighborhood: Neighborhood, route: Route) => HTMLElement} */
function tieChoices({ ties }, route) {
  /** @type {(name: string, type: string, direction: string, edges: number) => HTMLElement} */
  const choice = (name, type, direction, edges) =>
    html(
      "button",
      {
        type: "button",
        "aria-pressed": String(type === route.type && direction === route.direction),
        click: () => go({ type, direction, page: "" }),
      },
      name,
      html("small", {}, digits(edges)),
    );
  const all = (ties ?? []).reduce((sum, tie) => sum + tie.count, 0);
  return html(
    "div",
    { class: "chips" },
    choice("All edges", "", "", all),
    ...(ties ?? []).map((tie) => choice(tieName(tie), tie.type, tie.direction, tie.count)),
  );
}

/** A hub is drawn a page at a time. @type {(neighborhood: Neighborhood, page: number) => HTMLElement} */
function pager({ first, neighbors, total, pages }, page) {
  if (pages === 1) return html("div", { class: "pager" }, count(total, "neighbour"));
  /** @type {(name: string, to: number) => HTMLElement} */
  const turn = (name, to) =>
    html(
      "button",
      { type: "button", disabled: to < 0 || to >= pages, click: () => go({ page: String(to + 1) }) },
      name,
    );
  const range = `${digits(first + 1)}–${digits(first + neighbors.length)} of ${count(total, "neighbour")}`;
  return html("div", { class: "pager" }, range, turn("Previous", page - 1), turn("Next", page + 1));
}
