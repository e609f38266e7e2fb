// The top-down and bottom-up flame graphs.
import { drawBoxes } from "./boxes.js";
import { describeBoxChange } from "./change.js";
import { byId, canvasOf, clear, hideTip, setExtent, showTip } from "./dom.js";
import { amount, percent } from "./format.js";
import { comparedWeights, describe, functionOf, labelOf, rowHeight, rowsBetween, stackAt, widthOf } from "./picture.js";
import { asker } from "./server.js";
import { get, getList, selection, set, showFunction } from "./state.js";

/** @typedef {import("./picture.js").Picture} Picture */
/** @typedef {import("./server.js").Overview} Overview */

const scroller = byId("flame");
const canvas = canvasOf(scroller);
const askFlame = asker("flame");
const tooNarrow = "Frames too narrow to draw: the Functions tab lists them";

/** @type {import("./panel.js").Panel} */
export async function loadFlame(overview) {
  const { bottom } = rowsBetween(0, scroller.scrollTop + innerHeight);
  /** @type {Picture} */
  const picture = await askFlame({
    ...selection(),
    search: get("search"),
    tab: get("tab"),
    path: get("path"),
    width: innerWidth,
    bottom,
  });
  return {
    element: scroller,
    total: picture.total,
    matched: get("search") ? picture.matched : undefined,
    note: whyEmpty(picture),
    paint: () => paint(overview, picture),
  };
}

/** @param {Picture} picture */
function whyEmpty({ total, boxes }) {
  if (!total) return "No samples here. Esc clears the selection.";
  return boxes.length ? "" : `${tooNarrow}.`;
}

/** @param {Picture} picture @returns {number} the weight of the box that is zoomed to, which fills the width */
function weightInView(picture) {
  let weight = picture.total;
  for (const [depth, id] of getList("path").entries()) {
    const box = picture.boxes[depth];
    if (!box || functionOf(picture, box) !== id) break; // the selection may lack the end of the path
    weight = widthOf(box);
  }
  return weight;
}

/** @param {Overview} overview @param {Picture} picture */
function paint(overview, picture) {
  const span = weightInView(picture);
  setExtent(scroller, picture.rows * rowHeight);
  const surface = clear(scroller);
  const { scrollTop } = scroller;
  drawBoxes(surface, picture, 0, span, -scrollTop);

  /** @param {MouseEvent} e */
  const stackUnder = (e) => stackAt(picture, (e.offsetX / surface.width) * span, e.offsetY + scrollTop);
  canvas.onmousemove = (e) => {
    const box = stackUnder(e).at(-1);
    const inFirstRow = e.offsetY + scrollTop < rowHeight;
    if (box) showTip(e, `${describe(picture, box)}\n${describeWeights(overview, picture, box)}`);
    else showTip(e, inFirstRow ? tooNarrow : "");
  };
  canvas.onclick = (e) => {
    const path = stackUnder(e).map((box) => functionOf(picture, box));
    if (e.shiftKey && path.length) showFunction(path[path.length - 1]);
    else set({ path: path.join(".") });
  };
}

/** @param {Overview} overview @param {Picture} picture @param {import("./picture.js").Box} box */
function describeWeights(overview, picture, box) {
  const weight = widthOf(box);
  const selected = `${amount(overview, weight)} (${percent(weight, picture.total)})`;
  const compared = comparedWeights(box);
  if (!compared) return selected;
  const [name] = labelOf(picture, box);
  return `${selected}\n${describeBoxChange(overview, name, compared)}`;
}

canvas.onmouseleave = hideTip;
