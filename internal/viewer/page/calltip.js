// The tooltip of a box in a flame chart. A box is cut at the edges of the view and may merge calls that are too
// close to draw apart, so its width is not its time: the server measures that.
import { byId, showTip } from "./dom.js";
import { duration } from "./format.js";
import { describe } from "./picture.js";
import { asker } from "./server.js";

/**
 * @typedef {object} Call
 * @property {number} thread
 * @property {NonNullable<import("./tracks.js").Chart["picture"]>} picture
 * @property {import("./picture.js").Box} box
 */
/** @typedef {{time: number, stretches: number}} Measured a stretch is a time in which the frame stayed on the stack */

const askCall = asker("call");
/** @type {WeakMap<Call["box"], Measured>} */
const measured = new WeakMap();
/** @type {{call: Call, at: MouseEvent} | undefined} */
let pointed;
let isAsking = false;

/** @param {Measured | undefined} found */
function describeTime(found) {
  if (!found) return "…";
  const { time, stretches } = found;
  if (stretches <= 1) return `about ${duration(time)}`;
  return `about ${duration(time)} in ${stretches.toLocaleString("en")} stretches: zoom in to see them apart`;
}

/** @param {Call} call @param {MouseEvent} at */
const show = ({ picture, box }, at) => showTip(at, `${describe(picture, box)}\n${describeTime(measured.get(box))}`);

/** One question is under way at a time, so that a pointer that sweeps over a chart does not queue up work. */
async function measurePointed() {
  if (isAsking) return;
  isAsking = true;
  try {
    while (pointed && !measured.has(pointed.call.box)) {
      const { thread, picture, box } = pointed.call;
      const [from, width] = box;
      const node = picture.nodes[picture.boxes.indexOf(box)];
      measured.set(box, await askCall({ item: thread, node, from, to: from + width }));
      if (pointed && !byId("tip").hidden) show(pointed.call, pointed.at);
    }
  } finally {
    isAsking = false;
  }
}

/** @param {Call} call @param {MouseEvent} at */
export function showCallTip(call, at) {
  pointed = { call, at };
  show(call, at);
  measurePointed();
}

export function forgetCallTip() {
  pointed = undefined;
}
