// The view is the time that the timeline shows, in nanoseconds from the start of the recording.
import { clamp } from "./format.js";
import { get, set } from "./state.js";

/** @typedef {import("./server.js").Overview} Overview */
/** @typedef {{from: number, to: number}} Period */

const shortestView = 1000;
const middle = 0.5;
let pointed = middle;

/** @param {number | undefined} share of the view's width at which the pointer is, if it is in the timeline */
export function pointAt(share) {
  pointed = share ?? middle;
}

/** @param {Overview} overview @returns {Period} with room for the first sample and the last */
const wholeOf = ({ duration, interval }) => ({ from: -interval / 2, to: duration + interval / 2 });

/** @param {Overview} overview @returns {Period} */
export function viewOf(overview) {
  const [from, to] = get("view").split("_").map(Number);
  const isValid = from < to && Math.max(-from, to) < Number.MAX_SAFE_INTEGER;
  return isValid ? { from, to } : wholeOf(overview);
}

/**
 * @param {Overview} overview
 * @param {object} move
 * @param {number} [move.zoom] the factor by which the view gets longer
 * @param {number} [move.pan] in lengths of the view
 * @param {number} [move.around] the time that stays in place while zooming; by default that at the pointer
 */
export function moveView(overview, { zoom = 1, pan = 0, around }) {
  const { from, to } = viewOf(overview);
  const whole = wholeOf(overview);
  const longest = whole.to - whole.from;
  const length = clamp((to - from) * zoom, Math.max(overview.interval, shortestView), longest);
  const fixed = around ?? from + pointed * (to - from);
  const zoomedStart = fixed - ((fixed - from) * length) / (to - from);
  const start = clamp(zoomedStart + pan * length, whole.from, whole.to - length);
  const view = length === longest ? "" : `${Math.round(start)}_${Math.round(start + length)}`;
  set({ view }, { continuous: true });
}
