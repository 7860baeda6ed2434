/** @import { Group } from "./types.js" */

import { ask } from "./api.js";
import { html } from "./dom.js";
import { dark } from "./shared.js";
import { digits } from "./text.js";

// These stay apart as small dots on both backgrounds, the clearest first.
const distinct = (
  "#3d7eea #f28e1c #22a861 #e5405a #9c62e0 #17b8cf #d9b310 #f078c0 " +
  "#8fbf26 #b06a3b #0f8f85 #c02f9a #8fa8f7 #f2a385 #5f55d6 #62d6a5"
).split(" ");
// These run from low to high, and lighten evenly.
const shades = "#5b3cc4 #3f62d6 #2587cf #17a5b8 #27b98f #6cc653 #b8c72c #f2b819".split(" ");

/** The colours that values were given before, so that a value looks the same in every view. */
const remembered = new Map();

/** @typedef {Group & {color: string}} Paint A group with its colour, which is "" for the theme's grey. */

/**
 * Groups nodes by a property, and colours the groups.
 * @param {string} property
 * @param {number[]} nodes Ascending.
 * @param {AbortSignal} signal
 * @param {boolean} leading Whether other views are to follow this one's colours.
 * @returns {Promise<Paint[]>}
 */
export async function paint(property, nodes, signal, leading) {
  /** @type {Group[]} */
  const groups = await ask("colors", { color: property, nodes }, signal);
  const key = (/** @type {Group} */ group) => JSON.stringify([property, group.name]);
  if (leading) remembered.clear();
  const taken = groups.map((group) => remembered.get(key(group)));
  const free = distinct.filter((color) => !taken.includes(color));
  const ranges = groups.filter((group) => group.kind === "range").length;
  return groups.map((group, i) => {
    if (group.kind === "rest") return { ...group, color: "" };
    if (group.kind === "range")
      return { ...group, color: shades[Math.round((i * (shades.length - 1)) / Math.max(ranges - 1, 1))] };
    const color = taken[i] ?? free.shift();
    if (leading) remembered.set(key(group), color);
    return { ...group, color };
  });
}

/** @param {Paint} group */
export const colorOf = (group) => group.color || (dark.value ? "#596273" : "#b4bac6");

/**
 * @param {Paint[]} groups
 * @param {(group: Paint | null) => void} emphasize Told which group the user points at.
 */
export const legend = (groups, emphasize) =>
  groups
    .filter((group) => group.name)
    .map((group) => {
      const swatch = html("i");
      swatch.style.background = group.color;
      const [on, off] = [() => emphasize(group), () => emphasize(null)];
      return html(
        "span",
        { tabindex: 0, title: group.name, pointerenter: on, focus: on, pointerleave: off, blur: off },
        swatch,
        html("bdi", {}, group.name),
        html("small", {}, digits(group.rows.length)),
      );
    });
