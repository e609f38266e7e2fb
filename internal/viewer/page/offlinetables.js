// An exported file's answers about functions. They match those of functions.go and details.go.
import { sumOutermost } from "./offlinetree.js";
import { numberIn } from "./offlinevalues.js";

/** @typedef {import("./offline.js").Query} Query */

const mostCalls = 300;

/** @param {Query} query @param {number} place @param {number} total */
function describeCost({ weights, costs }, place, total) {
  const { id, name, module } = weights.tree.places[place].place;
  return { id, name, module, self: costs().self[place], total };
}

/** @param {Query} query */
export function functions(query) {
  const { values, weights, search, matches, bottom } = query;
  const { places } = weights.tree;
  const { self, totals } = query.costs();
  const listed = [...places.keys()].filter((place) => totals[place] && (!search || matches[place]));
  listed.sort((a, b) => self[b] - self[a] || totals[b] - totals[a] || places[a].rank - places[b].rank);
  if (values.get("sort") === "total") listed.sort((a, b) => totals[b] - totals[a]);
  const rows = listed.slice(0, bottom).map((place) => describeCost(query, place, totals[place]));
  return { rows, total: weights.totals[0] };
}

/** @param {Query} query @param {(node: number) => number} otherEnd the place that a node is a call to or from, or -1 */
function describeCalls(query, otherEnd) {
  const { places } = query.weights.tree;
  const sums = sumOutermost(query.weights, places.length, otherEnd);
  const others = [...places.keys()].filter((place) => sums[place]);
  others.sort((a, b) => sums[b] - sums[a] || places[a].rank - places[b].rank);
  return others.slice(0, mostCalls).map((place) => describeCost(query, place, sums[place]));
}

/** @param {Query} query */
export function details(query) {
  const { tree, totals } = query.weights;
  const { parents, placeOf } = tree;
  const chosen = tree.placeWithID.get(numberIn(query.values, "function", 0)) ?? -1;
  if (!query.costs().totals[chosen]) return null;
  /** @param {number} node */
  const callerOf = (node) => (parents[node] ? placeOf[parents[node]] : -1);
  return {
    function: describeCost(query, chosen, query.costs().totals[chosen]),
    callers: describeCalls(query, (node) => (placeOf[node] === chosen ? callerOf(node) : -1)),
    callees: describeCalls(query, (node) => (callerOf(node) === chosen ? placeOf[node] : -1)),
    files: [],
    total: totals[0],
  };
}
