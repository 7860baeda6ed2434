// The rows of a query as a table, in which nodes are links.

/** @import { Child } from "./dom.js" */

import { html, joined } from "./dom.js";
import { leadsTo } from "./link.js";
import { shorten } from "./text.js";

const maxItems = 50;

/** A number as the server wrote it, since a double would round a large integer. */
class Numeral {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
  }
}

/** @param {string} json */
export const parseExactly = (json) =>
  JSON.parse(json, (_, value, /** @type {{source?: string} | undefined} */ context = undefined) =>
    typeof value === "number" ? new Numeral(context?.source ?? String(value)) : value,
  );

/** @type {(columns: string[], rows: unknown[][]) => HTMLElement} */
export function table(columns, rows) {
  const aligned = (/** @type {unknown} */ value) => ({ class: value instanceof Numeral && "number" });
  const line = (/** @type {unknown[]} */ row) =>
    html("tr", {}, ...row.map((value) => html("td", aligned(value), ...spell(value))));
  const headings = columns.map((name, i) => html("th", aligned(rows[0]?.[i]), name));
  return html("table", {}, html("thead", {}, html("tr", {}, ...headings)), html("tbody", {}, ...rows.map(line)));
}

/** @param {string} id */
const link = (id) => html("a", leadsTo(id), shorten(id, 200));

/** @type {(open: string, items: Child[][], close: string) => Child[]} */
const listed = (open, items, close) => [
  open,
  ...joined(
    items.slice(0, maxItems).map((item) => html("span", {}, ...item)),
    ", ",
  ),
  items.length > maxItems && ", …",
  close,
];

/** @param {object} map */
const members = (map) =>
  listed(
    "{",
    Object.entries(map).map(([key, value]) => [`${key}: `, ...spell(value)]),
    "}",
  );

/** @type {(heading: string, properties: object) => HTMLElement} */
const details = (heading, properties) =>
  html("small", {}, heading, ...(Object.keys(properties).length ? [" ", ...members(properties)] : []));

/** @type {(path: {nodes: {id: string}[], edges: {from: string, type: string}[]}) => Child[]} */
const spellPath = ({ nodes, edges }) => [
  link(nodes[0].id),
  ...edges.flatMap(({ from, type }, i) => [
    html("small", {}, from === nodes[i].id ? ` –${type}→ ` : ` ←${type}– `),
    link(nodes[i + 1].id),
  ]),
];

/** How to show the values that JSON has no type for, by their tags. @type {Record<string, (value: any) => Child[]>} */
const tagged = {
  $node: ({ id, labels, properties }) => [
    link(id),
    details(labels.map((/** @type {string} */ label) => ` :${label}`).join(""), properties),
  ],
  $edge: ({ id, from, to, type, properties, ...rest }) => [type, details("", { ...rest, ...properties })],
  $path: spellPath,
  $time: (time) => [time],
  $vector: (numbers) => spell(numbers),
  $sparse: ({ indexes }) => [`sparse vector of ${indexes.length} entries`],
};

/** @type {(value: any) => Child[]} */
function spell(value) {
  if (value === null) return [html("small", {}, "null")];
  if (value instanceof Numeral) return [value.text];
  if (Array.isArray(value)) return listed("[", value.slice(0, maxItems + 1).map(spell), "]");
  if (typeof value !== "object") return [shorten(String(value), 2000)];
  const [tag, ...others] = Object.keys(value);
  return Object.hasOwn(tagged, tag) && !others.length ? tagged[tag](value[tag]) : members(value);
}
