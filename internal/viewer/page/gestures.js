// What the pointer and the wheel do in the timeline.
import { forgetCallTip, showCallTip } from "./calltip.js";
import { byId, hideTip, showTip } from "./dom.js";
import { clamp } from "./format.js";
import { lane } from "./lanes.js";
import { openMenu } from "./menu.js";
import { functionOf, placeOf, stackAt } from "./picture.js";
import { set, showFunction } from "./state.js";
import { canvas, overview, scroller, showDragged, tracks } from "./timeline.js";
import { connectTrackControls } from "./trackcontrols.js";
import { trackHeight } from "./tracks.js";
import { moveView, pointAt, viewOf } from "./view.js";

/** @type {{startTime: number, startX: number, period?: import("./view.js").Period} | undefined} */
let drag;
const clickSlack = 2; // the pixels that a click may move without being a drag

/** @param {MouseEvent} e @returns {number} of the view's width */
function shareAt({ clientX }) {
  const { left, width } = canvas.getBoundingClientRect();
  return clamp((clientX - left) / width, 0, 1);
}

/** @param {MouseEvent} e */
function timeAt(e) {
  const { from, to } = viewOf(overview);
  return from + shareAt(e) * (to - from);
}

/** @param {MouseEvent} e @returns the thread under the pointer, if any, and the pixels from the end of its activity */
function threadAt(e) {
  const yInView = e.clientY - canvas.getBoundingClientRect().top;
  if (yInView < trackHeight) return undefined; // the ruler
  const y = yInView + scroller.scrollTop;
  const track = tracks.findLast(({ top }) => top <= y);
  if (track?.thread === undefined) return undefined;
  const below = y - track.top - trackHeight;
  return below < 0 ? undefined : { track, thread: track.thread, y: below };
}

/** @param {MouseEvent} e @returns {import("./calltip.js").Call | undefined} the box of a flame chart there */
function callAt(e) {
  const found = threadAt(e);
  const picture = found?.track.chart?.picture;
  if (!found || !picture) return undefined;
  const box = stackAt(picture, timeAt(e), found.y - found.track.laneHeight).at(-1);
  return box && { thread: found.thread, picture, box };
}

/** @param {MouseEvent} e @returns {import("./lanes.js").Spot | undefined} */
function spotAt(e) {
  const found = threadAt(e);
  if (!found || found.y >= found.track.laneHeight) return undefined;
  const { from, to } = viewOf(overview);
  return { thread: found.thread, time: timeAt(e), pixelTime: (to - from) / canvas.clientWidth, y: found.y };
}

/** @param {WheelEvent} e */
function sidewaysPixels({ shiftKey, deltaX, deltaY }) {
  if (shiftKey) return deltaY || deltaX;
  return Math.abs(deltaX) > Math.abs(deltaY) ? deltaX : 0;
}

/** @param {WheelEvent} e */
function onWheel(e) {
  const sideways = sidewaysPixels(e);
  if (!e.ctrlKey && !e.metaKey && !sideways) return;
  e.preventDefault();
  if (sideways) moveView(overview, { pan: sideways / 1000 });
  else moveView(overview, { zoom: Math.exp(clamp(e.deltaY / 100, -0.4, 0.4)), around: timeAt(e) });
}

/** @param {PointerEvent} e */
function onPointerDown(e) {
  if (e.button !== 0) return;
  canvas.setPointerCapture(e.pointerId);
  drag = { startTime: timeAt(e), startX: e.clientX };
}

/** @param {number} a @param {number} b times in any order */
const periodBetween = (a, b) => ({ from: Math.round(Math.min(a, b)), to: Math.round(Math.max(a, b)) });

/** @param {PointerEvent} e */
function describePointed(e) {
  forgetCallTip();
  const call = callAt(e);
  const spot = spotAt(e);
  if (call) showCallTip(call, e);
  else showTip(e, spot ? lane.describe(spot) : "");
}

function onPointerLeave() {
  pointAt(undefined);
  forgetCallTip();
  hideTip();
}

/** @param {PointerEvent} e */
function onPointerMove(e) {
  pointAt(shareAt(e));
  if (!drag) {
    describePointed(e);
    return;
  }
  hideTip();
  const hasMoved = Math.abs(e.clientX - drag.startX) > clickSlack;
  drag.period = hasMoved ? periodBetween(drag.startTime, timeAt(e)) : undefined;
  showDragged(drag.period);
}

function endDrag() {
  drag = undefined;
  showDragged(undefined);
}

/** @param {PointerEvent} e */
function onPointerUp(e) {
  if (!drag) return;
  const { period } = drag;
  endDrag();
  if (period) set(period);
  else onClick(e);
}

/** Only a click on the ruler or on activity clears the selected time. @param {PointerEvent} e */
function onClick(e) {
  const call = callAt(e);
  const spot = spotAt(e);
  if (spot) lane.click(spot, e);
  else if (call) showFunction(functionOf(call.picture, call.box));
  else if (!threadAt(e)?.track.chart) set({ from: "", to: "" });
}

/** @param {MouseEvent} e */
function onContextMenu(e) {
  const call = callAt(e);
  if (call) openMenu(e, placeOf(call.picture, call.box));
}

export function connectGestures() {
  connectTrackControls();
  scroller.addEventListener("wheel", onWheel, { passive: false });
  canvas.addEventListener("pointerleave", onPointerLeave);
  canvas.addEventListener("contextmenu", onContextMenu);
  canvas.addEventListener("pointerdown", onPointerDown);
  canvas.addEventListener("pointermove", onPointerMove);
  canvas.addEventListener("pointerup", onPointerUp);
  canvas.addEventListener("pointercancel", endDrag);
  const divider = byId("divider");
  divider.onpointerdown = (e) => divider.setPointerCapture(e.pointerId);
  divider.onpointermove = (e) => {
    if (!divider.hasPointerCapture(e.pointerId)) return;
    scroller.style.setProperty("--most", `${e.clientY - scroller.offsetTop}px`);
  };
}
