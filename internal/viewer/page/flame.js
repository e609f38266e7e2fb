// The top-down and bottom-up flame graphs.
import { drawBoxes } from "./boxes.js";
import { describeBoxChange } from "./change.js";
import { cursorStack, moveCursor, placeCursor } from "./cursor.js";
import { byId, canvasOf, clear, hideTip, isDark, setExtent, showTip } from "./dom.js";
import { amount, clamp, percent } from "./format.js";
import { isMenuKey, openMenu } from "./menu.js";
import {
  comparedWeights,
  describe,
  functionOf,
  labelOf,
  placeOf,
  rowHeight,
  rowsBetween,
  stackAt,
  widthOf,
} from "./picture.js";
import { asker } from "./server.js";
import { get, getList, selection, set, showFunction } from "./state.js";

/** @typedef {import("./picture.js").Picture} Picture */
/** @typedef {import("./server.js").Overview} Overview */
/** @typedef {import("./picture.js").Box} Box */
/** @typedef {{overview: Overview, picture: Picture, surface: import("./dom.js").Surface, scale: number}} Graph */

const scroller = byId("flame");
const canvas = canvasOf(scroller);
const askFlame = asker("flame");
const tooNarrow = "Frames too narrow to draw: the Functions tab lists them";
let paintedZoom = "";
let usesKeys = false; // so the cursor is shown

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
  if (!total && !byId("trail").hidden) return "No samples here pass the transforms. U undoes the last one.";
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

/** @param {number} row */
function scrollToRow(row) {
  const lowest = row * rowHeight;
  scroller.scrollTop = clamp(scroller.scrollTop, lowest + 2 * rowHeight - scroller.clientHeight, lowest);
}

/** After a change of zoom, the old scroll position may have nothing to show. */
function followZoom() {
  const zoom = `${get("transforms")} ${get("path")}`;
  if (zoom !== paintedZoom) scrollToRow(Math.max(getList("path").length - 1, 0));
  paintedZoom = zoom;
}

/** @param {Overview} overview @param {Picture} picture */
function paint(overview, picture) {
  setExtent(scroller, picture.rows * rowHeight);
  followZoom();
  const surface = clear(scroller);
  const span = weightInView(picture);
  drawBoxes(surface, picture, 0, span, -scroller.scrollTop);
  const graph = { overview, picture, surface, scale: surface.width / span };
  if (usesKeys && document.activeElement === canvas) showCursor(graph);
  connectPointer(graph);
  canvas.onkeydown = (e) => onKey(e, graph);
  canvas.onfocus = () => {
    usesKeys = canvas.matches(":focus-visible");
    hideTip();
    paint(overview, picture);
  };
  canvas.onblur = canvas.onfocus;
}

/** @param {Graph} graph @param {Box} box */
const tipOf = ({ overview, picture }, box) => `${describe(picture, box)}\n${describeWeights(overview, picture, box)}`;

/** @param {Graph} graph @param {Box} box @returns the point in the window below its left end */
function cornerOf({ scale }, [start, , depth]) {
  const { left, top } = canvas.getBoundingClientRect();
  return { x: left + start * scale, y: top + (depth + 1) * rowHeight - scroller.scrollTop };
}

/** @param {Graph} graph */
function showCursor(graph) {
  const box = cursorStack(graph.picture).at(-1);
  if (!box) return;
  const [start, width, depth] = box;
  const { pen } = graph.surface;
  const top = depth * rowHeight - scroller.scrollTop;
  pen.strokeStyle = isDark() ? "#fff" : "#000";
  pen.lineWidth = 2;
  pen.strokeRect(start * graph.scale + 1, top + 1, Math.max(width * graph.scale - 3, 1), rowHeight - 3);
  const { x, y } = cornerOf(graph, box);
  canvas.ariaLabel = tipOf(graph, box);
  const isInView = top >= 0 && top < scroller.clientHeight;
  if (isInView) showTip(new MouseEvent("", { clientX: x, clientY: y }), canvas.ariaLabel);
}

/** @param {Picture} picture @param {Box[]} stack @param {MouseEvent | KeyboardEvent} e zooms, or with Shift shows */
function choose(picture, stack, e) {
  const path = stack.map((box) => functionOf(picture, box));
  placeCursor(picture, stack);
  if (e.shiftKey && path.length) showFunction(path[path.length - 1]);
  else set({ path: path.join(".") });
}

/** @param {KeyboardEvent} e @param {Graph} graph */
function onKey(e, graph) {
  const { overview, picture } = graph;
  const stack = cursorStack(picture);
  const box = stack.at(-1);
  if (!box || e.altKey || e.ctrlKey || e.metaKey) return;
  if (isMenuKey(e)) {
    openMenu(e, placeOf(picture, box), cornerOf(graph, box));
  } else if (e.key === "Enter") {
    choose(picture, stack, e);
  } else if (moveCursor(picture, e.key)) {
    e.preventDefault();
    usesKeys = true;
    scrollToRow(cursorStack(picture).length - 1);
    paint(overview, picture);
  }
}

/** @param {Graph} graph */
function connectPointer(graph) {
  const { picture, scale } = graph;
  /** @param {MouseEvent} e */
  const stackUnder = (e) => stackAt(picture, e.offsetX / scale, e.offsetY + scroller.scrollTop);
  canvas.onmousemove = (e) => {
    const box = stackUnder(e).at(-1);
    const inFirstRow = e.offsetY + scroller.scrollTop < rowHeight;
    if (box) showTip(e, tipOf(graph, box));
    else showTip(e, inFirstRow ? tooNarrow : "");
  };
  canvas.onclick = (e) => {
    usesKeys = false;
    choose(picture, stackUnder(e), e);
  };
  canvas.oncontextmenu = (e) => {
    const box = stackUnder(e).at(-1);
    if (box) openMenu(e, placeOf(picture, box));
  };
}

/** @param {Overview} overview @param {Picture} picture @param {Box} box */
function describeWeights(overview, picture, box) {
  const weight = widthOf(box);
  const selected = `${amount(overview, weight)} (${percent(weight, picture.total)})`;
  const compared = comparedWeights(box);
  if (!compared) return selected;
  const [name] = labelOf(picture, box);
  return `${selected}\n${describeBoxChange(overview, name, compared)}`;
}

canvas.onmouseleave = hideTip;
canvas.tabIndex = 0;
