// Answers the page's questions in an exported file, in place of the server. snapshot.go writes what is read here.
import { byId } from "./dom.js";
import { clamp } from "./format.js";
import { activity } from "./offlineactivity.js";
import { callTree, hottestPath } from "./offlinebranches.js";
import { flame } from "./offlineflame.js";
import { changeTable, details, functions, instructions } from "./offlinetables.js";
import { costsOf, newTree, weigh } from "./offlinetree.js";
import { finds, listIn, numberIn } from "./offlinevalues.js";

/** @typedef {import("./offlinetree.js").Weights} Weights */
/**
 * @typedef {object} StoredEvent
 * @property {import("./server.js").Overview} overview
 * @property {import("./trail.js").Trail} trail
 * @property {import("./offlinetree.js").StoredTrack[]} tracks
 * @property {import("./offlineactivity.js").StoredActivity} activity
 * @property {import("./offlinetables.js").StoredChanges | null} changes in a comparison
 * @property {import("./listings.js").Listing[][]} listings by place
 * @property {Weights} [whole] the weights of all tracks, once they were needed
 */
/** One of the profiles. @typedef {{tree: Weights["tree"], events: StoredEvent[], defaultEvent: number}} Side */
/**
 * @typedef {object} Query
 * @property {URLSearchParams} values as they were given
 * @property {StoredEvent} event
 * @property {Weights} weights of the chosen threads
 * @property {() => import("./offlinetree.js").Costs} costs of the chosen threads
 * @property {Weights[]} [wholes] in a comparison, the weights of all of this profile and of the other
 * @property {string} search
 * @property {boolean[]} matches by place
 * @property {boolean} bottomUp
 * @property {number[]} path the places that lead to the box that is zoomed to
 * @property {number} width
 * @property {number} top
 * @property {number} bottom
 */

/** @returns {Promise<{after: Side, before?: Side}>} */
async function unpack() {
  const packed = Uint8Array.from(atob(byId("snapshot").textContent ?? ""), (byte) => byte.charCodeAt(0));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  const sides = await new Response(stream).json();
  for (const side of Object.values(sides)) side.tree = newTree(side.tree, side.places);
  return sides;
}

const unpacked = unpack();

/** @param {Side} side @param {StoredEvent} event */
function wholeOf({ tree }, event) {
  event.whole ??= weigh(tree, event.tracks);
  return event.whole;
}

/** @type {{event: StoredEvent, threads: string, weights: Weights, costs: Query["costs"]} | undefined} */
let lastSelection;

/**
 * Keeps the last, as zooming and searching ask about it again.
 * @param {Side} side @param {StoredEvent} event @param {number[]} list of threads
 */
function select(side, event, list) {
  const threads = list.join();
  if (lastSelection?.event === event && lastSelection.threads === threads) return lastSelection;
  const tracks = [...new Set(list)].map((n) => event.tracks[n]).filter(Boolean);
  const whole = wholeOf(side, event);
  const weights = tracks.length ? weigh(side.tree, tracks) : whole;
  /** @type {import("./offlinetree.js").Costs | undefined} */
  let costs;
  lastSelection = { event, threads, weights, costs: () => (costs ??= costsOf(weights)) };
  return lastSelection;
}

/** @param {URLSearchParams} values @param {Side} side @param {Side | undefined} other @returns {Query} */
function parse(values, side, other) {
  const event = side.events[clamp(numberIn(values, "event", side.defaultEvent), 0, side.events.length - 1)];
  const { weights, costs } = select(side, event, listIn(values, "threads"));
  const { comparison } = event.overview;
  const search = (values.get("search") ?? "").trim().toLowerCase();
  const wholes = other && comparison && [wholeOf(side, event), wholeOf(other, other.events[comparison.event])];
  return {
    values,
    event,
    weights,
    costs,
    wholes: wholes ?? undefined,
    search,
    matches: side.tree.places.map(({ place }) => search !== "" && finds(search, place)),
    bottomUp: values.get("tab") === "bottomup",
    path: listIn(values, "path").map((id) => side.tree.placeWithID.get(id) ?? -1),
    width: clamp(numberIn(values, "width", 1000), 1, 8192),
    top: numberIn(values, "top", 0),
    bottom: numberIn(values, "bottom", Infinity),
  };
}

/** @type {Record<string, (query: Query) => unknown>} */
const questions = {
  progress: () => ({ stage: "done", text: "" }),
  overview: ({ event }) => event.overview,
  activity,
  flame,
  functions,
  function: details,
  instructions,
  changes: changeTable,
  tree: callTree,
  hottest: hottestPath,
  trail: ({ event }) => event.trail,
  spannames: () => ({ rows: [], count: 0 }),
};

/** @param {string} request a question, and its values after a question mark */
export async function answer(request) {
  const [question, encoded] = request.split("?");
  const values = new URLSearchParams(encoded);
  const { before, after } = await unpacked;
  const query = before && values.get("side") === "before" ? parse(values, before, after) : parse(values, after, before);
  return questions[question](query);
}
