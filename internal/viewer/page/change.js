// Puts a comparison's figures into words.
import { amount } from "./format.js";
import { get } from "./state.js";

/** @typedef {import("./server.js").Overview} Overview */
/** @typedef {"real" | "noise" | "unsure"} Verdict */
/** @typedef {{before: number, after: number, change: number, verdict: Verdict}} Pair a cost per run on each side */
/** @typedef {{self: Pair, total: Pair, modules?: string[]}} Change of a function, with its namesakes in modules */
/**
 * @typedef {object} Comparison
 * @property {number} event the other recording's
 * @property {Pair} total
 * @property {string} headline the verdict on the total, as diff words it
 * @property {{before: number, after: number}} runs
 * @property {Record<string, Pair>} beyondNoise the totals of functions, by full name
 * @property {number} other the weight of the other recording
 * @property {number} absent the part of it in functions that this one is known to lack
 */

const verdicts = { real: "a real change", noise: "within the noise", unsure: "perhaps only the machine's speed" };

let runs = { before: 1, after: 1 };

/** @param {Overview} overview */
export function noteRuns({ comparison }) {
  runs = comparison?.runs ?? runs;
}

/** The sides may differ in their number of runs. @param {number[]} weights before and after, in all runs */
export const perRun = ([before, after]) => [before / runs.before, after / runs.after];

/** @param {Overview} overview @returns {number} how many runs the shown side of a comparison adds up */
export const shownRuns = ({ comparison }) => comparison?.runs[get("side") ? "before" : "after"] ?? 1;

/** @param {Verdict} verdict */
export const verdictText = (verdict) => verdicts[verdict];

/**
 * Code without samples on one side is only called new or gone if chance does not explain that.
 * @param {{before: number, after: number, verdict?: Verdict}} pair
 */
export function ratioText({ before, after, verdict }) {
  if (before === after) return "1.00×";
  if (!before) return verdict === "real" ? "new" : "–";
  if (!after) return verdict === "real" ? "gone" : "–";
  const ratio = after / before;
  if (ratio >= 100) return `${ratio.toFixed(0)}×`;
  if (ratio >= 3) return `${ratio.toFixed(1)}×`;
  return `${ratio.toFixed(ratio < 0.01 ? 3 : 2)}×`;
}

/** @param {Pair} pair @returns {string} the class that colours a real change */
export function trendOf({ before, after, verdict }) {
  if (verdict !== "real") return "dim";
  return after > before ? "grew" : "shrank";
}

/** @param {Overview} overview @param {{before: number, after: number, verdict?: Verdict}} pair */
export function describePair(overview, pair) {
  const [before, after] = [pair.before, pair.after].map((cost) => (cost ? amount(overview, cost) : "no samples"));
  const amounts = `${before} before, ${after} after`;
  const hasRatio = (pair.before && pair.after) || pair.verdict === "real";
  return hasRatio ? `${amounts}: ${ratioText(pair)}` : amounts;
}

/**
 * Diff judges whole functions, so the verdict is told apart from the figures of one box.
 * @param {Overview} overview @param {string} name the function's full one
 * @param {number[]} weights of the box before and after, per run
 */
export function describeBoxChange(overview, name, [before, after]) {
  if (!overview.comparison) return "";
  const { beyondNoise } = overview.comparison;
  const pair = Object.hasOwn(beyondNoise, name) ? beyondNoise[name] : undefined;
  const verdict = pair ? `${ratioText(pair)}, ${verdictText(pair.verdict)}` : verdictText("noise");
  return `Per run: ${describePair(overview, { before, after })}\nAll calls of this function: ${verdict}`;
}
