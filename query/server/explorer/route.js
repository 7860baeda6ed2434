// What the page shows is all in the address after "#", so every view is a link and Back works.

const defaults = {
  node: "",
  view: "map",
  embedding: "",
  color: "",
  where: "",
  unlinked: "",
  more: "",
  type: "",
  direction: "",
  page: "",
  query: "",
};

/** @typedef {typeof defaults} Route */

/** @param {Partial<Route>} choices What stands where the address is silent. */
export const setDefaults = (choices) => Object.assign(defaults, choices);

/** @returns {Route} */
export const route = () => ({ ...defaults, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) });

/** @param {Partial<Route>} changes */
export function go(changes) {
  const unusual = Object.entries({ ...route(), ...changes }).filter(
    ([key, value]) => Object.hasOwn(defaults, key) && value !== defaults[/** @type {keyof Route} */ (key)],
  );
  location.hash = new URLSearchParams(unusual).toString();
}

/** @param {string} node An id, or "" for none. */
export const select = (node) => go({ node, more: "", type: "", direction: "", page: "" });

/**
 * Calls show now, and whenever one of the keys changes. Each call aborts the signal of the one before.
 * @param {(keyof Route)[]} keys
 * @param {(route: Route, signal: AbortSignal) => unknown} show
 * @returns {() => void} Calls show again regardless.
 */
export function watch(keys, show) {
  const values = () => JSON.stringify(keys.map((key) => route()[key]));
  let shown = "";
  let controller = new AbortController();
  const refresh = () => {
    controller.abort();
    controller = new AbortController();
    shown = values();
    show(route(), controller.signal);
  };
  addEventListener("hashchange", () => values() === shown || refresh());
  refresh();
  return refresh;
}
