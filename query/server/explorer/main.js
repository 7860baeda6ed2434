/** @import { Overview } from "./types.js" */

import { ask } from "./api.js";
import { failure, fill, html, part } from "./dom.js";
import { startFind } from "./find.js";
import { leadsTo } from "./link.js";
import { startMap } from "./map.js";
import { startNeighbors } from "./neighbors.js";
import { startQuery } from "./query.js";
import { go, setDefaults, watch } from "./route.js";
import { startSimilar } from "./similar.js";
import { startSubject } from "./subject.js";
import { startTheme } from "./theme.js";

function startViews() {
  const tabs = [...document.querySelectorAll("nav button")].filter((tab) => tab instanceof HTMLElement);
  for (const tab of tabs) tab.onclick = () => go({ view: tab.dataset.view });
  watch(["view"], ({ view }) => {
    if (!tabs.some((tab) => tab.dataset.view === view)) return go({ view: "map" });
    for (const tab of tabs) {
      tab.ariaCurrent = String(tab.dataset.view === view);
      part(tab.dataset.view ?? "", HTMLElement).hidden = tab.dataset.view !== view;
    }
  });
  part("home", HTMLElement).addEventListener("click", /** @type {EventListener} */ (leadsTo("").click));
}

/** @type {(key: "embedding" | "color", choices: string[]) => void} */
function startSetting(key, choices) {
  const menu = part(key, HTMLSelectElement);
  fill(menu, ...choices.map((value) => html("option", { value }, value || "nothing")));
  menu.parentElement?.toggleAttribute("hidden", choices.length < 2);
  menu.onchange = () => go({ [key]: menu.value });
  watch([key], (route) => {
    menu.value = route[key];
  });
}

/** @type {Record<string, () => void>} */
const shortcuts = {
  "/": () => part("find", HTMLInputElement).focus(),
  f: () => part("where", HTMLElement).focus(),
  m: () => go({ view: "map" }),
  n: () => go({ view: "neighbors" }),
  q: () => go({ view: "query" }),
  t: () => part("theme", HTMLElement).click(),
};

/** @param {KeyboardEvent} event */
function runShortcut(event) {
  const { target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || !(target instanceof HTMLElement)) return;
  if (target.matches("input:not([type=checkbox]), textarea, select")) {
    if (event.key === "Escape") target.blur();
  } else if (Object.hasOwn(shortcuts, event.key)) {
    event.preventDefault();
    shortcuts[event.key]();
  }
}

try {
  startTheme();
  /** @type {Overview} */
  const overview = await ask("overview", {});
  const embeddings = Object.keys(overview.vectors);
  const colors = overview.colors ?? [];
  setDefaults({
    embedding: embeddings.includes("embedding") ? "embedding" : (embeddings[0] ?? ""),
    color: colors[0] ?? "",
  });
  startViews();
  startSetting("embedding", embeddings);
  startSetting("color", [...colors, ""]);
  startFind();
  startSubject(overview);
  startSimilar(overview);
  startMap(overview);
  startNeighbors();
  startQuery(overview);
  addEventListener("keydown", runShortcut);
} catch (error) {
  fill(part("subject", HTMLElement), failure(error));
}
