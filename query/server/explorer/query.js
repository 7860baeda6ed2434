/** @import { Overview } from "./types.js" */

import { post, Refusal } from "./api.js";
import { failure, fill, html, loading, part } from "./dom.js";
import { go, route, watch } from "./route.js";
import { parseExactly, table } from "./table.js";
import { count, digits, identifier } from "./text.js";

const maxRows = 500;

const editor = part("cypher", HTMLTextAreaElement);
const result = part("result", HTMLElement);

/** @param {Overview} overview */
export function startQuery(overview) {
  const form = part("editor", HTMLFormElement);
  const runAgain = watch(["query"], ({ query }, signal) => {
    editor.value = query;
    return loading(result, signal, () => run(query, signal));
  });
  form.onsubmit = (event) => {
    event.preventDefault();
    if (editor.value === route().query) runAgain();
    else go({ query: editor.value });
  };
  editor.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  };
  watch(["view"], ({ view }) => view === "query" && editor.focus());
  watch(["node", "embedding"], ({ node, embedding }) => {
    const buttons = examples(overview, node, embedding).map(([name, query]) => {
      const click = () => {
        editor.value = query;
        form.requestSubmit();
      };
      return html("button", { type: "button", click }, name);
    });
    fill(part("examples", HTMLElement), html("div", { class: "chips" }, ...buttons));
  });
}

/** @type {(overview: Overview, node: string, embedding: string) => string[][]} */
function examples({ nameProperty, colors }, node, embedding) {
  const shown = nameProperty ? `n, n.${identifier(nameProperty)}` : "n";
  const kind = !colors || colors[0] === "label" ? "labels(n)" : `n.${identifier(colors[0])}`;
  const vector = identifier(embedding);
  const search = `SEARCH n IN (VECTOR INDEX ${vector} FOR me.${vector} WHERE n <> me LIMIT 10) SCORE AS score`;
  return [
    ["Some edges", "MATCH (a)-[e]->(b)\nRETURN a, e, b LIMIT 25"],
    ["Count nodes", `MATCH (n)\nRETURN ${kind}, count(*) AS nodes\nORDER BY nodes DESC LIMIT 25`],
    node && [
      "Two steps away",
      `MATCH (me {id: $node})--()--(n)\nWHERE n <> me\nRETURN ${shown}, count(*) AS paths\nORDER BY paths DESC LIMIT 25`,
    ],
    node && embedding && ["Similar nodes", `MATCH (me {id: $node}), (n)\n${search}\nRETURN ${shown}, score`],
  ].filter((example) => typeof example !== "string");
}

/** @type {(query: string, signal: AbortSignal) => Promise<void>} */
async function run(query, signal) {
  if (!query.trim()) {
    const node = html("code", {}, "$node");
    return fill(
      result,
      html(
        "p",
        { class: "hint" },
        "Queries are read-only Cypher. ",
        node,
        " is the selected node's id, and Ctrl+Enter runs.",
      ),
    );
  }
  const start = performance.now();
  try {
    const response = await post(
      "v1/query",
      { query, params: route().node ? { node: route().node } : {}, limit: maxRows + 1 },
      signal,
    );
    /** @type {{columns: string[], rows: unknown[][], notes?: string[]}} */
    const { columns, rows, notes = [] } = parseExactly(await response.text());
    const size = rows.length > maxRows ? `The first ${maxRows} rows` : count(rows.length, "row");
    fill(
      result,
      html("p", { class: "hint" }, `${size} in ${digits(Math.round(performance.now() - start))} ms`),
      ...notes.map((note) => html("p", { class: "doubt" }, note)),
      table(columns, rows.slice(0, maxRows)),
    );
  } catch (error) {
    if (!(error instanceof Refusal && error.answer.line)) throw error;
    const { line, column = 1 } = error.answer;
    const letters = Array.from(query.split("\n")[line - 1] ?? "");
    const [before, at, after] = [
      letters.slice(0, column - 1).join(""),
      letters[column - 1] ?? " ",
      letters.slice(column).join(""),
    ];
    fill(result, failure(error), html("pre", {}, before, html("mark", {}, at), after));
  }
}
