/** @param {number} n */
export const digits = (n) => n.toLocaleString("en");

/** @type {(n: number, noun: string) => string} */
export const count = (n, noun) => `${digits(n)} ${noun}${n === 1 ? "" : "s"}`;

/** The server stops counting at 10,000. @param {number} degree */
export const edgeCount = (degree) => (degree < 10_000 ? count(degree, "edge") : "10,000+ edges");

/** @type {(text: string, most: number) => string} */
export function shorten(text, most) {
  if (text.length <= most) return text;
  const letters = Array.from(text.slice(0, 2 * most));
  return `${letters.slice(0, most - 1).join("")}…`;
}

/** Writes a label or property as Cypher needs it. @param {string} name */
export const identifier = (name) => (/^[a-z_]\w*$/i.test(name) ? name : `\`${name.replaceAll("`", "``")}\``);
