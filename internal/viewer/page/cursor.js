// The frame of a flame graph that the arrow keys have reached.
import { functionOf, rowHeight, stackAt } from "./picture.js";

/** @typedef {import("./picture.js").Picture} Picture */
/** @typedef {import("./picture.js").Box} Box */

/** @type {number[]} the functions that lead to it, so that it outlasts the picture */
let path = [];

/** @param {Picture} picture @param {Box | undefined} parent @returns {Box[]} the boxes that hang from it */
function childrenOf(picture, parent) {
  const [from, extent, depth] = parent ?? [0, Infinity, -1];
  return picture.boxes.filter(([start, , row]) => row === depth + 1 && from <= start && start < from + extent);
}

/** @param {Picture} picture @returns {Box[]} its box last, after the callers; as far as the picture has them */
export function cursorStack(picture) {
  /** @type {Box[]} */
  const stack = [];
  for (const id of path) {
    const box = childrenOf(picture, stack.at(-1)).find((child) => functionOf(picture, child) === id);
    if (!box) break;
    stack.push(box);
  }
  return stack.length ? stack : picture.boxes.slice(0, 1);
}

/** @param {Picture} picture @param {Box[]} stack */
export function placeCursor(picture, stack) {
  path = stack.map((box) => functionOf(picture, box));
}

/** @param {Picture} picture @param {string} key @returns {boolean} whether it is an arrow */
export function moveCursor(picture, key) {
  const stack = cursorStack(picture);
  const box = stack[stack.length - 1];
  const row = picture.boxes.filter(([, , depth]) => depth === stack.length - 1);
  /** @type {Record<string, Box | undefined>} */
  const neighbours = {
    ArrowUp: stack.at(-2),
    ArrowDown: childrenOf(picture, box)[0],
    ArrowLeft: row[row.indexOf(box) - 1],
    ArrowRight: row[row.indexOf(box) + 1],
  };
  if (!(key in neighbours)) return false;
  const [start, , depth] = neighbours[key] ?? box;
  placeCursor(picture, stackAt(picture, start, depth * rowHeight));
  return true;
}
