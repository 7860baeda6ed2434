/** @import { Mention } from "./types.js" */
/** @import { Attributes } from "./dom.js" */

import { html } from "./dom.js";
import { select } from "./route.js";
import { pointed } from "./shared.js";

/**
 * The attributes of a link to a node. A plain click keeps the view and the filter.
 * @param {string} id
 * @returns {Attributes}
 */
export const leadsTo = (id) => ({
  href: `#${new URLSearchParams({ node: id })}`,
  click(/** @type {MouseEvent} */ event) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    pointed.set(null);
    select(id);
  },
});

/** @type {(node: Mention) => Attributes} */
export const pointsAt = (node) => ({
  pointerenter: () => pointed.set(node),
  focusin: () => pointed.set(node),
  pointerleave: () => pointed.set(null),
  focusout: () => pointed.set(null),
});

/** @param {Mention} node */
export const nodeLink = (node) => html("a", { ...leadsTo(node.id), title: node.id }, html("bdi", {}, node.name));
