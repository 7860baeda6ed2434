// Everything on the page is built here from elements and text nodes. No text is ever parsed as markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | ((event: any) => void)>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes A function listens for the event of its name.
 * @param {Child[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false) element.setAttribute(name, String(value));
  }
  fill(element, ...children);
  return element;
}

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => HTMLElement} */
export const html = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => SVGElement} */
export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @type {(parent: Element, ...children: Child[]) => void} */
export const fill = (parent, ...children) =>
  parent.replaceChildren(...children.filter((child) => typeof child === "string" || child instanceof Node));

/**
 * @template {Element} E
 * @param {string} id
 * @param {new () => E} kind
 */
export function part(id, kind) {
  const element = document.getElementById(id);
  if (element instanceof kind) return element;
  throw new Error(`the page has no ${kind.name} #${id}`);
}

/** @type {(items: Child[], separator: string) => Child[]} */
export const joined = (items, separator) => items.flatMap((item, i) => (i ? [separator, item] : [item]));

/** @type {(heading: string, ...advice: Child[]) => HTMLElement} */
export const notice = (heading, ...advice) =>
  html("div", { class: "notice" }, html("strong", {}, heading), html("p", {}, ...advice));

/** @param {unknown} error */
export const failure = (error) =>
  html("p", { class: "failure", role: "alert" }, error instanceof Error ? error.message : String(error));

/**
 * Marks an element as busy during some work, and shows there why the work failed, unless it was called off.
 * @param {Element} element
 * @param {AbortSignal} signal
 * @param {() => Promise<void>} work
 */
export async function loading(element, signal, work) {
  element.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    if (!signal.aborted) fill(element, failure(error));
  }
  if (!signal.aborted) element.ariaBusy = null;
}
