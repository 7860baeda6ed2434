// The top of the side panel: the selected node, or else the whole graph.

/** @import { Overview, Portrait } from "./types.js" */

import { ask } from "./api.js";
import { fill, html, loading, notice, part } from "./dom.js";
import { nodeLink, pointsAt } from "./link.js";
import { watch } from "./route.js";
import { selected } from "./shared.js";
import { count, digits, edgeCount } from "./text.js";

/** @param {Overview} overview */
export function startSubject(overview) {
  const section = part("subject", HTMLElement);
  watch(["node"], ({ node }, signal) => {
    selected.set(null);
    document.title = "Cairn";
    section.parentElement?.scrollTo(0, 0);
    return loading(section, signal, async () => {
      if (!node) return fill(section, ...describeGraph(overview));
      /** @type {Portrait} */
      const portrait = await ask("node", { id: node }, signal);
      document.title = `${portrait.name} · Cairn`;
      fill(section, ...describeNode(portrait));
      selected.set(portrait);
    });
  });
}

/** @param {[string, string][]} entries */
const facts = (entries) =>
  html(
    "dl",
    {},
    ...entries.flatMap(([name, value]) => [html("dt", { title: name }, name), html("dd", { dir: "auto" }, value)]),
  );

/** @param {Portrait} node */
const describeNode = (node) => [
  html("h1", {}, html("bdi", {}, node.name)),
  node.labels && html("p", { class: "tags" }, ...node.labels.map((label) => html("span", {}, label))),
  facts([["id", node.id], ...Object.entries(node.props)]),
];

/** @type {(heading: string, counts: Record<string, number>) => HTMLElement[]} */
function tally(heading, counts) {
  const most = 12;
  const entries = Object.entries(counts).sort((a, b) => b[1] - a[1]);
  /** @type {[string, string][]} */
  const rows = entries.slice(0, most).map(([name, n]) => [name, digits(n)]);
  if (entries.length > most) rows.push([`${digits(entries.length - most)} more`, ""]);
  return rows.length ? [html("h2", {}, heading), facts(rows)] : [];
}

/** @param {Overview} graph */
function describeGraph(graph) {
  if (!graph.nodes) {
    return [
      notice("The database is empty", "Add nodes and edges with ", html("code", {}, "cairn import"), ", and reload."),
    ];
  }
  /** @type {[string, string][]} */
  const embeddings = Object.entries(graph.vectors).map(([name, { dim, metric, provenance }]) => [
    name,
    [provenance?.method, count(dim, "dimension"), metric].filter(Boolean).join(", "),
  ]);
  const starts = graph.starts.map((node) =>
    html("li", pointsAt(node), nodeLink(node), html("small", {}, edgeCount(node.degree))),
  );
  return [
    html("h1", {}, `${count(graph.nodes, "node")}, ${count(graph.edges, "edge")}`),
    html("p", { class: "hint" }, "Find a node, pick one on the map, or start from one of these."),
    html("h2", {}, "Well connected"),
    html("ul", { class: "rows" }, ...starts),
    ...tally("Labels", graph.labels),
    ...tally("Edge types", graph.types),
    ...(embeddings.length ? [html("h2", {}, "Embeddings"), facts(embeddings)] : []),
  ];
}
