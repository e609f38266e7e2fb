// An exported file's answers about functions. They match those of functions.go, changetable.go and details.go.
import { sumOutermost } from "./offlinetree.js";
import { finds, numberIn } from "./offlinevalues.js";

/** @typedef {import("./offline.js").Query} Query */
/**
 * @typedef {object} StoredChanges
 * @property {(import("./change.js").Change | null)[]} byPlace
 * @property {Record<string, {rows: import("./menu.js").Place[], orders: Record<string, number[]>}>} tables
 */

const mostCalls = 300;

/** @param {Query} query @param {number} place */
function withCosts({ weights, costs }, place) {
  return { ...weights.tree.places[place].place, self: costs().self[place], total: costs().totals[place] };
}

/** @param {Query} query */
export function functions(query) {
  const { values, weights, search, matches, top, bottom } = query;
  const { places } = weights.tree;
  const { self, totals } = query.costs();
  const listed = [...places.keys()].filter((place) => totals[place] && (!search || matches[place]));
  listed.sort((a, b) => self[b] - self[a] || totals[b] - totals[a] || places[a].rank - places[b].rank);
  if (values.get("sort") === "total") listed.sort((a, b) => totals[b] - totals[a]);
  const rows = listed.slice(top, bottom).map((place) => withCosts(query, place));
  return { rows, top, count: listed.length, total: weights.totals[0], matched: 0 };
}

/** @param {Query} query */
export function changeTable({ values, event, search, top, bottom }) {
  const table = event.changes?.tables[values.get("costs") === "total" ? "total" : "self"];
  const order = table?.orders[values.get("sort") ?? ""] ?? table?.orders.change ?? [];
  const listed = order.flatMap((i) => table?.rows[i] ?? []).filter((row) => !search || finds(search, row));
  return { rows: listed.slice(top, bottom), top, count: listed.length, total: 0, matched: 0 };
}

/** @param {Query} query @param {(node: number) => number} otherEnd the place that a node is a call to or from, or -1 */
function describeCalls(query, otherEnd) {
  const { places } = query.weights.tree;
  const sums = sumOutermost(query.weights, places.length, otherEnd);
  const others = [...places.keys()].filter((place) => sums[place]);
  others.sort((a, b) => sums[b] - sums[a] || places[a].rank - places[b].rank);
  return others.slice(0, mostCalls).map((place) => ({ ...places[place].place, total: sums[place] }));
}

/** The costs of source lines are stored for all threads together. @param {Query} query */
const hasAllThreads = ({ weights, event }) => weights.totals[0] === event.whole?.totals[0];

/** A file has no instructions. In their place it says why a function has no lines. @param {Query} query */
export function instructions(query) {
  const note = hasAllThreads(query)
    ? "No source lines are known for this function, and an exported file has no instructions."
    : "This file has the costs of lines only for all threads together. Clear the selection to see them.";
  return { parts: [], moreParts: 0, notes: [note] };
}

/** @param {Query} query */
export function details(query) {
  const { tree, totals } = query.weights;
  const { parents, placeOf } = tree;
  const chosen = tree.placeWithID.get(numberIn(query.values, "function", 0));
  if (chosen === undefined) return null;
  /** @param {number} node */
  const callerOf = (node) => (parents[node] ? placeOf[parents[node]] : -1);
  return {
    function: withCosts(query, chosen),
    callers: describeCalls(query, (node) => (placeOf[node] === chosen ? callerOf(node) : -1)),
    callees: describeCalls(query, (node) => (callerOf(node) === chosen ? placeOf[node] : -1)),
    files: (hasAllThreads(query) && query.event.listings[chosen]) || [],
    change: query.event.changes?.byPlace[chosen] ?? null,
    total: totals[0],
  };
}
