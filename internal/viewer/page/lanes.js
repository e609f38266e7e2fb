// A lane is a strip under a thread's activity and above its flame chart, which another part of the page fills.

/** @typedef {import("./view.js").Period} Period */
/**
 * @typedef {object} Spot a point in a lane
 * @property {number} thread an index into the overview's
 * @property {number} time
 * @property {number} pixelTime the time that one pixel stands for
 * @property {number} y in pixels from the top of the lane
 */
/**
 * @typedef {object} Lane
 * @property {(thread: number, overview: import("./server.js").Overview) => number} heightOf 0 if a thread has none
 * @property {(threads: number[], view: Period, pixels: number) => Promise<void>} load for those in view that have one
 * @property {(sheet: import("./layers.js").Sheet, thread: number, top: number) => void} draw what was last loaded
 * @property {(spot: Spot) => string} describe the text of the tooltip, or none
 * @property {(spot: Spot, click: MouseEvent) => void} click
 */

/** @type {Lane} */
export let lane = { heightOf: () => 0, load: async () => {}, draw() {}, describe: () => "", click() {} };

/** @param {Lane} filled */
export function setLane(filled) {
  lane = filled;
}
