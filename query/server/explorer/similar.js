/** @import { Lookalike, NamedReason, Overview } from "./types.js" */

import { ask, Refusal } from "./api.js";
import { fill, html, joined, loading, notice, part } from "./dom.js";
import { nodeLink, pointsAt } from "./link.js";
import { go, watch } from "./route.js";
import { alike } from "./shared.js";
import { count, identifier } from "./text.js";

const defaultHits = 10;

export const noEmbedding = () =>
  notice(
    "No embedding yet",
    "The map and the similar nodes come from a vector for each node. Train those with ",
    html("code", {}, `cairn embed ${(location.origin + location.pathname).replace(/\/$/, "")}`),
    " and reload.",
  );

/** @param {Overview} overview */
export function startSimilar(overview) {
  const section = part("similar", HTMLElement);
  const list = part("hits", HTMLElement);
  const form = part("filter", HTMLFormElement);
  const where = part("where", HTMLInputElement);
  const unlinked = part("unlinked", HTMLInputElement);
  where.placeholder = `n.${identifier(overview.nameProperty ?? "id")} CONTAINS 'a'`;
  unlinked.onchange = () => form.requestSubmit();
  form.onsubmit = (event) => {
    event.preventDefault();
    go({ where: where.value.trim(), unlinked: unlinked.checked ? "1" : "" });
  };

  watch(["node", "embedding", "where", "unlinked", "more"], (route, signal) => {
    section.hidden = !route.node;
    form.hidden = !route.embedding;
    where.value = route.where;
    unlinked.checked = Boolean(route.unlinked);
    alike.set([]);
    if (!route.node) return fill(list);
    if (!route.embedding) return fill(list, noEmbedding());
    const search = {
      id: route.node,
      property: route.embedding,
      where: route.where,
      unlinked: unlinked.checked,
      more: Boolean(route.more),
    };
    return loading(list, signal, async () => {
      try {
        /** @type {{hits: Lookalike[], doubts: string[] | null}} */
        const { hits, doubts } = await ask("similar", search, signal);
        const filtered = route.where || route.unlinked;
        fill(
          list,
          ...(doubts ?? []).map((doubt) => html("p", { class: "doubt" }, doubt)),
          !hits.length &&
            notice("Nothing matches", filtered ? "Try a wider filter." : "No other node of its label has a vector."),
          html("ol", { class: "rows" }, ...hits.map(row)),
          hits.length === defaultHits &&
            !route.more &&
            html("button", { type: "button", click: () => go({ more: "1" }) }, "Show more"),
        );
        alike.set(hits);
      } catch (error) {
        const code = error instanceof Refusal && error.answer.code;
        if (code === "no_node") section.hidden = true;
        else if (code === "no_vector") fill(list, notice("It has no vector", /** @type {Error} */ (error).message));
        else throw error;
      }
    });
  });
}

/** @param {Lookalike} hit */
const row = (hit) =>
  html(
    "li",
    pointsAt(hit),
    nodeLink(hit),
    html("span", { class: "score" }, hit.score.toPrecision(3)),
    html("p", { class: "why" }, ...explain(hit.why)),
  );

/** @param {NamedReason | null} why */
function explain(why) {
  if (!why) return ["Finding the reason took too long."];
  const linked = why.path.length === 2;
  if (why.sharedCount) {
    const shares = `${linked ? "Linked, and shares" : "Shares"} ${count(why.sharedCount, "neighbour")}: `;
    return [shares, ...joined(why.shared.map(nodeLink), ", "), why.sharedCount > why.shared.length && ",\u00a0…"];
  }
  if (linked) return ["Linked directly"];
  if (!why.path.length) return ["No short path joins them"];
  return [`${why.path.length - 1} steps away, through `, ...joined(why.path.slice(1, -1).map(nodeLink), " → ")];
}
