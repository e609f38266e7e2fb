// The call tree of an exported file, and the sums over it. snapshot.go writes what is read here.

/**
 * A function, as the server describes it, with what pictures and searches need.
 * @typedef {object} StoredPlace
 * @property {import("./menu.js").Place} place
 * @property {number} kind
 * @property {number} rank in the order of names
 */
/**
 * @typedef {object} StoredTrack
 * @property {number[]} gaps from the number of each node that has a self weight to that of the next
 * @property {number[]} weights
 */
/**
 * Node 0 is the root, and each other node comes after its parent.
 * @typedef {object} Tree
 * @property {number[]} parents
 * @property {number[]} placeOf
 * @property {number[]} styles
 * @property {Int32Array} firstChild 0 for none
 * @property {Int32Array} nextSibling 0 for none
 * @property {StoredPlace[]} places
 * @property {Map<number, number>} placeWithID
 */
/** @typedef {{tree: Tree, self: Float64Array, totals: Float64Array}} Weights by node */
/** @typedef {{self: Float64Array, totals: Float64Array}} Costs by place */

/** @param {{steps: number[], places: number[], styles: number[]}} stored @param {StoredPlace[]} places */
export function newTree(stored, places) {
  const parents = stored.steps.map((step, node) => node - step);
  const firstChild = new Int32Array(parents.length);
  const nextSibling = new Int32Array(parents.length);
  for (let node = parents.length - 1; node > 0; node--) {
    nextSibling[node] = firstChild[parents[node]];
    firstChild[parents[node]] = node;
  }
  const placeWithID = new Map(places.map(({ place }, index) => [place.id, index]));
  return { parents, placeOf: stored.places, styles: stored.styles, firstChild, nextSibling, places, placeWithID };
}

/** @param {Tree} tree @param {StoredTrack[]} tracks @returns {Weights} */
export function weigh(tree, tracks) {
  const self = new Float64Array(tree.parents.length);
  for (const { gaps, weights } of tracks) {
    let node = 0;
    for (const [i, gap] of gaps.entries()) {
      node += gap;
      self[node] += weights[i];
    }
  }
  return withTotals(tree, self);
}

/** @param {Tree} tree @param {Float64Array} self @returns {Weights} */
function withTotals(tree, self) {
  const totals = self.slice();
  for (let node = totals.length - 1; node > 0; node--) totals[tree.parents[node]] += totals[node];
  return { tree, self, totals };
}

/** @param {Weights} weights @param {number} node @returns {number[]} its children that have weight */
function calleesOf({ tree, totals }, node) {
  const callees = [];
  for (let child = tree.firstChild[node]; child; child = tree.nextSibling[child]) {
    if (totals[child]) callees.push(child);
  }
  return callees;
}

/**
 * Adds up the totals of nodes by a key. A sample counts once for a key, however often a recursion repeats it.
 * @param {Weights} weights @param {number} keys how many there are
 * @param {(node: number) => number} keyOf is negative for a node that does not count
 */
export function sumOutermost({ tree, totals }, keys, keyOf) {
  const sums = new Float64Array(keys);
  const depths = new Int32Array(keys);
  const pending = [0]; // a node's complement stands for leaving it
  for (let node = pending.pop(); node !== undefined; node = pending.pop()) {
    if (node < 0) {
      depths[keyOf(~node)]--;
      continue;
    }
    const key = node ? keyOf(node) : -1;
    if (key >= 0) {
      if (depths[key] === 0) sums[key] += totals[node];
      depths[key]++;
      pending.push(~node);
    }
    for (let child = tree.firstChild[node]; child; child = tree.nextSibling[child]) {
      if (totals[child]) pending.push(child);
    }
  }
  return sums;
}

/** @param {Weights} weights @returns {Costs} */
export function costsOf(weights) {
  const { placeOf, places } = weights.tree;
  const self = new Float64Array(places.length);
  for (let node = 1; node < placeOf.length; node++) self[placeOf[node]] += weights.self[node];
  return { self, totals: sumOutermost(weights, places.length, (node) => placeOf[node]) };
}

/** @param {Weights} weights @param {boolean[]} matches by place @returns {Weights} of the stacks with any that does */
export function keepMatching({ tree, self }, matches) {
  const kept = new Float64Array(self.length);
  const stackMatches = new Uint8Array(self.length);
  for (let node = 1; node < self.length; node++) {
    if (!stackMatches[tree.parents[node]] && !matches[tree.placeOf[node]]) continue;
    stackMatches[node] = 1;
    kept[node] = self[node];
  }
  return withTotals(tree, kept);
}

/** Some samples that have been followed up to a node. @typedef {{node: number, weight: number}} Strand */
/**
 * The strands at one place, which make one box or row. Its node is that of the heaviest.
 * @typedef {{place: number, weight: number, node: number, heaviest: number, strands: Strand[]}} Group
 */

/** @param {Weights} weights @param {boolean} bottomUp @param {Group} [from] @returns {Strand[]} one step on */
function follow(weights, bottomUp, from) {
  const { tree, self, totals } = weights;
  if (!bottomUp) return calleesOf(weights, from?.node ?? 0).map((node) => ({ node, weight: totals[node] }));
  if (from) {
    const callers = from.strands.map(({ node, weight }) => ({ node: tree.parents[node], weight }));
    return callers.filter(({ node }) => node !== 0);
  }
  const sampled = [];
  for (let node = 1; node < self.length; node++) {
    if (self[node]) sampled.push({ node, weight: self[node] });
  }
  return sampled;
}

/**
 * @param {Weights} weights @param {boolean} bottomUp @param {Group} [from] none for the first row
 * @returns {Group[]} its callees, or bottom-up its callers, the heaviest first
 */
export function groupsAfter(weights, bottomUp, from) {
  const { placeOf, places } = weights.tree;
  /** @type {Map<number, Group>} */
  const groups = new Map();
  for (const strand of follow(weights, bottomUp, from)) {
    const place = placeOf[strand.node];
    const group = groups.get(place) ?? { place, weight: 0, node: 0, heaviest: 0, strands: [] };
    groups.set(place, group);
    group.weight += strand.weight;
    group.strands.push(strand);
    if (strand.weight > group.heaviest) {
      group.heaviest = strand.weight;
      group.node = strand.node;
    }
  }
  return [...groups.values()].sort((a, b) => b.weight - a.weight || places[a.place].rank - places[b.place].rank);
}
