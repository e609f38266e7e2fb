// An exported file's answers about the call tree. They match those of tree.go.
import { costsOf, groupsAfter, keepMatching } from "./offlinetree.js";
import { listIn } from "./offlinevalues.js";

/** @typedef {import("./offline.js").Query} Query */
/** @typedef {import("./offlinetree.js").Group} Group */
/** @typedef {import("./offlinetree.js").Weights} Weights */
/** What siblings have in common. @typedef {{level: number, under: number, parentRow: number}} Level */

const inlinedStyle = 1;

/** @param {Query} query @returns {Weights} of the stacks that have a function which the search finds */
const searched = ({ weights, search, matches }) => (search ? keepMatching(weights, matches) : weights);

/** @param {Query} query @returns {Map<string, number>} each open branch's number, by its parent's and its function */
function parseOpenings({ values }) {
  const parents = listIn(values, "under");
  return new Map(listIn(values, "opened").map((id, i) => [`${parents[i]} ${id}`, i + 1]));
}

/** @param {Weights} weights @param {boolean} bottomUp @param {Group} group */
function describeBranch({ tree, self }, bottomUp, { place, node, weight, strands }) {
  const inlined = strands.filter((strand) => tree.styles[strand.node] & inlinedStyle);
  return {
    ...tree.places[place].place,
    self: bottomUp ? weight : self[node],
    total: bottomUp ? 0 : weight,
    hasChildren: bottomUp ? strands.some((strand) => tree.parents[strand.node]) : self[node] < weight,
    inlined: inlined.reduce((sum, strand) => sum + strand.weight, 0) > weight / 2,
  };
}

/** @param {Query} query */
export function callTree(query) {
  const { bottomUp, matches, top, bottom } = query;
  const weights = searched(query);
  const openings = parseOpenings(query);
  const costs = bottomUp && (query.search ? costsOf(weights) : query.costs());
  /** @type {object[]} */
  const rows = [];
  let count = 0;

  /** @param {Group[]} siblings @param {Level} common */
  function addLevel(siblings, common) {
    for (const [i, group] of siblings.entries()) {
      const index = count++;
      const number = openings.get(`${common.under} ${weights.tree.places[group.place].place.id}`);
      if (top <= index && index < bottom) {
        const branch = describeBranch(weights, bottomUp, group);
        if (costs && common.level === 0) branch.total = costs.totals[group.place];
        const standing = { position: i + 1, siblings: siblings.length, isOpen: Boolean(number) };
        rows.push({ ...branch, ...common, ...standing, matches: matches[group.place] });
      }
      if (!number) continue;
      addLevel(groupsAfter(weights, bottomUp, group), { level: common.level + 1, under: number, parentRow: index });
    }
  }

  addLevel(groupsAfter(weights, bottomUp), { level: 0, under: 0, parentRow: -1 });
  return { rows, top, count, total: query.weights.totals[0], matched: weights.totals[0] };
}

/** @param {Query} query */
export function hottestPath(query) {
  const { bottomUp, matches } = query;
  const weights = searched(query);
  let level = groupsAfter(weights, bottomUp);
  for (const place of query.path) {
    const onPath = level.find((group) => group.place === place);
    if (!onPath) return [];
    level = groupsAfter(weights, bottomUp, onPath);
  }
  const path = [];
  while (level.length) {
    const [hottest] = level;
    path.push({ id: weights.tree.places[hottest.place].place.id, matches: matches[hottest.place] });
    level = groupsAfter(weights, bottomUp, hottest);
    const inChildren = level.reduce((sum, group) => sum + group.weight, 0);
    if (level.length && level[0].weight < hottest.weight - inChildren) break;
  }
  return path;
}
