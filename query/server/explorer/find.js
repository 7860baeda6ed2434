/** @import { Suggestion } from "./types.js" */

import { ask } from "./api.js";
import { fill, html, loading, part } from "./dom.js";
import { select } from "./route.js";
import { edgeCount } from "./text.js";

const typingPause = 80;

const input = part("find", HTMLInputElement);
const list = part("suggestions", HTMLElement);

/** @type {Suggestion[]} */
let found = [];
let active = 0;
let controller = new AbortController();
let searching = Promise.resolve();

export function startFind() {
  input.oninput = () => {
    close();
    if (input.value.trim()) searching = search(controller.signal);
    else show(false);
  };
  input.onblur = () => {
    close();
    input.value = "";
    fill(list);
    show(false);
  };
  input.onkeydown = async (event) => {
    if (event.isComposing) return;
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      if (found.length) activate((active + (event.key === "ArrowDown" ? 1 : found.length - 1)) % found.length);
    } else if (event.key === "Enter") {
      await searching; // A quick typist means the answer to all that was typed.
      if (found[active]) choose(found[active]);
    }
  };
  list.onmousedown = (event) => event.preventDefault(); // A click must not blur the input first.
}

function close() {
  controller.abort();
  controller = new AbortController();
  found = [];
}

/** @param {boolean} open */
function show(open) {
  list.hidden = !open;
  input.ariaExpanded = String(open);
}

/** @param {AbortSignal} signal */
async function search(signal) {
  await new Promise((resolve) => setTimeout(resolve, typingPause));
  await loading(list, signal, async () => {
    /** @type {{nodes: Suggestion[], partial: boolean}} */
    const { nodes, partial } = await ask("find", { text: input.value }, signal);
    found = nodes;
    fill(
      list,
      ...nodes.map(option),
      !nodes.length && html("p", {}, "No id, name or other text has that."),
      partial && html("p", {}, "There was no time to look at every node. A whole id is always found."),
    );
    activate(0);
  });
  if (!signal.aborted) show(true);
}

/** @type {(node: Suggestion, i: number) => HTMLElement} */
function option(node, i) {
  const details = [
    ...(node.labels ?? []),
    node.id !== node.name && `id ${node.id}`,
    node.property && `${node.property} ${node.value}`,
    edgeCount(node.degree),
  ];
  return html(
    "div",
    { role: "option", id: `suggestion-${i}`, click: () => choose(node), pointermove: () => activate(i) },
    html("bdi", {}, node.name),
    html("small", {}, details.filter(Boolean).join(" · ")),
  );
}

/** @param {number} index */
function activate(index) {
  active = index;
  list.querySelectorAll("[role=option]").forEach((element, i) => {
    element.ariaSelected = String(i === index);
    if (i === index) element.scrollIntoView({ block: "nearest" });
  });
  input.setAttribute("aria-activedescendant", `suggestion-${index}`);
}

/** @param {Suggestion} node */
function choose(node) {
  select(node.id);
  input.blur();
}
