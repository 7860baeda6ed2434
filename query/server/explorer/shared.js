// What the parts of the page tell each other, beyond the address.

/** @import { Mention } from "./types.js" */

/** @template T */
class Shared extends EventTarget {
  /** @param {T} value */
  constructor(value) {
    super();
    this.value = value;
  }

  /** @param {T} value */
  set(value) {
    if (value === this.value) return;
    this.value = value;
    this.dispatchEvent(new Event("change"));
  }

  /** @param {() => void} listener */
  onChange(listener) {
    this.addEventListener("change", listener);
  }
}

/** The node under the pointer or the keyboard's focus. */
export const pointed = new Shared(/** @type {Mention | null} */ (null));

/** The selected node, once it has been read. */
export const selected = new Shared(/** @type {Mention | null} */ (null));

/** The nodes that are most like the selected one. */
export const alike = new Shared(/** @type {Mention[]} */ ([]));

export const dark = new Shared(false);
