// What the server sends for a flame graph or a flame chart, and what can be read from it.
import { perRun } from "./change.js";
import { get } from "./state.js";

/**
 * @typedef {[name: string, module: string, kind: number, matches: boolean, short: string, file: string, own: boolean]
 * } Label
 */
/**
 * A box's label is an index into its picture's. In a comparison it ends with its weights in all of the
 * recording that is shown, and of the other one.
 * @typedef {[start: number, width: number, depth: number, label: number, style: number, own?: number, other?: number]
 * } Box
 */
/**
 * @typedef {object} Picture
 * @property {Box[]} boxes
 * @property {Label[]} labels
 * @property {number[]} ids of each label's function
 * @property {number} rows with those that were not asked for
 * @property {number} total
 * @property {number} matched the weight that the search matches
 * @property {[start: number, width: number, depth: number][]} [narrow] where it matches in frames too narrow for a box
 */

export const rowHeight = 18;
export const incompleteName = "[incomplete]";
const kindNames = ["native", "kernel", "bytecode", "generated"];
const styles = { inlined: 1, inferred: 2 };

/** @param {Box} box */
export const widthOf = (box) => box[1];

/** @param {Box} box */
const depthOf = (box) => box[2];

/** @param {Picture} picture @param {Box} box */
export const labelOf = (picture, box) => picture.labels[box[3]];

/** @param {Picture} picture @param {Box} box */
export const functionOf = (picture, box) => picture.ids[box[3]];

/** @param {Picture} picture @param {Box} box @returns {import("./menu.js").Place} */
export function placeOf(picture, box) {
  const [name, module, , , short, file, own] = labelOf(picture, box);
  return { id: functionOf(picture, box), name, short, module, file, own };
}

/** @param {Picture} picture @param {Box} box */
export const isMatch = (picture, box) => labelOf(picture, box)[3];

/** @param {Box} box */
export const isInlined = (box) => (box[4] & styles.inlined) !== 0;

/** @param {Box} box */
export const isInferred = (box) => (box[4] & styles.inferred) !== 0;

/** @param {number} own @param {number} other a weight in the recording shown, and in the other one */
export const beforeAndAfter = (own, other) => (get("side") ? [own, other] : [other, own]);

/** @param {Box} box @returns {number[] | undefined} its weights per run before and after, in a comparison */
export function comparedWeights([, , , , , own, other = 0]) {
  return own === undefined ? undefined : perRun(beforeAndAfter(own, other));
}

/** @param {Picture} picture @param {Box} box */
export function describe(picture, box) {
  const longest = 600;
  const [name, module, kind, , , file, own] = labelOf(picture, box);
  const title = name.length > longest ? `${name.slice(0, longest)}…` : name;
  const notes = module ? [module, kindNames[kind]] : [];
  if (own) notes.push("own code");
  if (file) notes.push(file.slice(file.search(/[^/\\]*$/)));
  if (isInlined(box)) notes.push("inlined");
  if (isInferred(box)) notes.push("mostly inferred from other samples");
  if (notes.length) return `${title}\n${notes.join(" · ")}`;
  if (name === incompleteName) return `${title}\nthese stacks do not reach their root: see Quality`;
  return `${title}\nin no module`;
}

/**
 * The rows to ask for. They come in steps, so that most scrolling needs no request.
 * @param {number} top @param {number} bottom in pixels from the first row
 */
export function rowsBetween(top, bottom) {
  const rowsPerStep = 8;
  const margin = 0.25; // of a step
  const firstStep = Math.max(0, Math.floor(top / rowHeight / rowsPerStep - margin));
  const lastStep = Math.ceil(bottom / rowHeight / rowsPerStep + margin);
  return { top: firstStep * rowsPerStep, bottom: lastStep * rowsPerStep };
}

/**
 * @param {Picture} picture @param {number} at a weight or a time @param {number} y in pixels from the first row
 * @returns {Box[]} the box there, last after its callers; or none
 */
export function stackAt(picture, at, y) {
  const row = Math.floor(y / rowHeight);
  const stack = picture.boxes.filter(([start, width, depth]) => depth <= row && start <= at && at < start + width);
  stack.sort((a, b) => depthOf(a) - depthOf(b));
  const innermost = stack.at(-1);
  return innermost && depthOf(innermost) === row ? stack : [];
}
