// What the server sends. The Go types of the same names say more.

/** @typedef {{id: string, name: string, number: number}} Mention */
/** @typedef {Mention & {degree: number}} Landmark */
/** @typedef {Landmark & {labels: string[] | null, property?: string, value?: string}} Suggestion */
/** @typedef {Mention & {labels: string[] | null, props: Record<string, string>}} Portrait */
/** @typedef {{shared: Mention[], sharedCount: number, path: Mention[]}} NamedReason */
/** @typedef {Mention & {score: number, why: NamedReason | null}} Lookalike */
/** @typedef {{type: string, direction: "out" | "in", count: number}} Tie */
/** @typedef {{name: string, kind: "value" | "range" | "rest", rows: number[]}} Group */
/** @typedef {{nodes?: Landmark[], total: number, xy: number[], done: number}} MapFrame */

/**
 * @typedef {object} Overview
 * @property {number} nodes
 * @property {number} edges
 * @property {Record<string, number>} labels
 * @property {Record<string, number>} types
 * @property {Record<string, {dim: number, metric: string, provenance?: {method: string}}>} vectors
 * @property {Landmark[]} starts
 * @property {string[] | null} colors
 * @property {string} [nameProperty]
 */

/**
 * @typedef {object} Neighborhood
 * @property {Landmark} center
 * @property {Tie[] | null} ties
 * @property {(Landmark & {ties: Tie[]})[]} neighbors
 * @property {[number, number][] | null} links
 * @property {number} first
 * @property {number} total
 * @property {number} pages
 */

export {};
