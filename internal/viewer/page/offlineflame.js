// An exported file's answer to the question for a flame graph. It matches flame.go's.
import { groupsAfter, keepMatching } from "./offlinetree.js";

/** @typedef {import("./offline.js").Query} Query */
/** @typedef {import("./offlinetree.js").Group} Group */
/** @typedef {import("./offlinetree.js").Weights} Weights */
/** @typedef {{group: Group, start: number, depth: number, parent: number}} Frame its parent is an index, or -1 */
/** @typedef {[start: number, width: number, depth: number]} Narrow matches in frames that are too narrow to draw */

/** @param {Query} query @returns {Uint8Array} by node, whether the graph has a match in it or further on */
function findSought({ weights, bottomUp, matches }) {
  const { parents, placeOf } = weights.tree;
  const leads = new Uint8Array(parents.length);
  if (bottomUp) {
    for (let node = 1; node < leads.length; node++) leads[node] = matches[placeOf[node]] ? 1 : leads[parents[node]];
    return leads;
  }
  for (let node = leads.length - 1; node > 0; node--) {
    if (!weights.totals[node] || !(matches[placeOf[node]] || leads[node])) continue;
    leads[node] = 1;
    leads[parents[node]] = 1;
  }
  return leads;
}

/** @param {Group[]} groups @param {Uint8Array} leadsToSought */
function soughtWeight(groups, leadsToSought) {
  const strands = groups.flatMap((group) => group.strands);
  return strands.reduce((sum, { node, weight }) => sum + leadsToSought[node] * weight, 0);
}

/** @param {Query} query @returns the frames wide enough to see, each before those that stand on it */
function layOut(query) {
  const { weights, bottomUp, path, width } = query;
  const leadsToSought = query.search ? findSought(query) : undefined;
  let narrowest = Math.floor(weights.totals[0] / width);
  let zoomed = 0; // how many steps of the path have been found
  /** @type {Frame[]} */
  const frames = [];
  /** @type {Narrow[]} */
  const narrow = [];
  /** @type {(Frame | Narrow)[]} the next is last; recursion would not get through the deepest stacks */
  const pending = [];

  /** @param {Group[]} groups @param {number} depth @returns {Group[][]} those to draw, and those too narrow */
  function choose(groups, depth) {
    const isOnPath = depth === zoomed && frames.length === depth;
    const onPath = isOnPath && groups.find((group) => group.place === path[depth]);
    if (!onPath) return [groups.filter((g) => g.weight >= narrowest), groups.filter((g) => g.weight < narrowest)];
    zoomed++;
    narrowest = Math.floor(onPath.weight / width);
    return [[onPath], []];
  }

  /** @param {Frame} [below] the last of the frames */
  function addRow(below) {
    const depth = below ? below.depth + 1 : 0;
    const [drawn, tooNarrow] = choose(groupsAfter(weights, bottomUp, below?.group), depth);
    let start = below?.start ?? 0;
    const row = [];
    for (const group of drawn) {
      row.push({ group, start, depth, parent: frames.length - 1 });
      start += group.weight;
    }
    const sought = leadsToSought && soughtWeight(tooNarrow, leadsToSought);
    if (sought) pending.push([start, sought, depth]);
    pending.push(...row.reverse());
  }

  addRow();
  for (let next = pending.pop(); next; next = pending.pop()) {
    if (Array.isArray(next)) {
      narrow.push(next);
      continue;
    }
    frames.push(next);
    addRow(next);
    next.group.strands = []; // a deep graph would keep them for every row
  }
  return { frames, narrow };
}

/** Paths of names, as a tree. @typedef {{sums: number[], next: Map<string, Path>}} Path */

/** @returns {Path} */
const newPath = () => ({ sums: [0, 0], next: new Map() });

/** @param {Weights} weights @param {number} node */
const nameOf = ({ tree }, node) => tree.places[tree.placeOf[node]].place.name;

/** @param {Path} root @param {Weights} weights @param {number} side the index of the sums that it adds to */
function weighTopDown(root, weights, side) {
  /** @type {(Path | undefined)[]} */
  const pathOf = [root];
  for (let node = 1; node < weights.totals.length; node++) {
    const path = pathOf[weights.tree.parents[node]]?.next.get(nameOf(weights, node));
    pathOf.push(path);
    if (path) path.sums[side] += weights.totals[node];
  }
}

/** @param {Path} root @param {Weights} weights @param {number} side */
function weighBottomUp(root, weights, side) {
  for (const [innermost, weight] of weights.self.entries()) {
    /** @type {Path | undefined} */
    let path = root;
    for (let node = innermost; node && weight && path; node = weights.tree.parents[node]) {
      path = path.next.get(nameOf(weights, node));
      if (path) path.sums[side] += weight;
    }
  }
}

/** @param {Frame[]} frames @param {Query} query @returns {number[][]} by frame, its weights in both whole recordings */
function compare(frames, { weights, wholes, bottomUp }) {
  if (!wholes) return [];
  const root = newPath();
  /** @type {Path[]} */
  const paths = [];
  for (const { group, parent } of frames) {
    const { next } = paths[parent] ?? root;
    const name = nameOf(weights, group.node);
    const path = next.get(name) ?? newPath();
    next.set(name, path);
    paths.push(path);
  }
  for (const [side, whole] of wholes.entries()) (bottomUp ? weighBottomUp : weighTopDown)(root, whole, side);
  return paths.map((path) => path.sums);
}

/** @param {Query} query @returns {import("./picture.js").Picture} */
export function flame(query) {
  const { weights, matches, top, bottom } = query;
  const { frames, narrow } = layOut(query);
  const compared = compare(frames, query);
  const matched = query.search ? keepMatching(weights, matches).totals[0] : 0;
  /** @type {import("./picture.js").Picture} */
  const picture = { boxes: [], labels: [], ids: [], rows: 0, total: weights.totals[0], matched };
  if (narrow.length) picture.narrow = narrow;
  for (const [, , depth] of narrow) picture.rows = Math.max(picture.rows, depth + 1);
  const labelOf = new Map();
  for (const [i, { group, start, depth }] of frames.entries()) {
    picture.rows = Math.max(picture.rows, depth + 1);
    if (depth < top || depth >= bottom) continue;
    if (!labelOf.has(group.place)) {
      const { place, kind } = weights.tree.places[group.place];
      labelOf.set(group.place, picture.labels.length);
      picture.labels.push([place.name, place.module, kind, matches[group.place], place.short, place.file, place.own]);
      picture.ids.push(place.id);
    }
    /** @type {import("./picture.js").Box} */
    const box = [start, group.weight, depth, labelOf.get(group.place), weights.tree.styles[group.node]];
    box.push(...(compared[i] ?? []));
    picture.boxes.push(box);
  }
  return picture;
}
