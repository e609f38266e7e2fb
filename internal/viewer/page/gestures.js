// What the pointer and the wheel do in the timeline.
import { byId, hideTip, showTip } from "./dom.js";
import { clamp, duration } from "./format.js";
import { lane } from "./lanes.js";
import { describe, functionOf, stackAt, widthOf } from "./picture.js";
import { set, showFunction } from "./state.js";
import { canvas, overview, scroller, showDragged, tracks } from "./timeline.js";
import { trackHeight } from "./tracks.js";
import { moveView, viewOf } from "./view.js";

/** @type {{startTime: number, startX: number, period?: import("./view.js").Period} | undefined} */
let drag;
const clickSlack = 2; // the pixels that a click may move without being a drag

/** @param {MouseEvent} e */
function timeAt({ clientX }) {
  const { from, to } = viewOf(overview);
  const { left, width } = canvas.getBoundingClientRect();
  return from + clamp((clientX - left) / width, 0, 1) * (to - from);
}

/** @param {MouseEvent} e @returns the box of a flame chart that is under the pointer, if any */
function boxAt(e) {
  const yInView = e.clientY - canvas.getBoundingClientRect().top;
  if (yInView < trackHeight) return undefined; // the ruler
  const y = yInView + scroller.scrollTop;
  const track = tracks.findLast(({ top }) => top <= y);
  const picture = track?.chart?.picture;
  if (!picture) return undefined;
  const box = stackAt(picture, timeAt(e), y - track.top - trackHeight - (track.laneHeight ?? 0)).at(-1);
  return box && { picture, box };
}

/** @param {MouseEvent} e @returns {import("./lanes.js").Spot | undefined} */
function spotAt(e) {
  const yInView = e.clientY - canvas.getBoundingClientRect().top;
  const track = tracks.findLast(({ top }) => top <= yInView + scroller.scrollTop);
  if (yInView < trackHeight || !track) return undefined;
  const y = yInView + scroller.scrollTop - track.top - trackHeight;
  if (y < 0 || y >= (track.laneHeight ?? 0)) return undefined;
  const { from, to } = viewOf(overview);
  return { thread: track.threads[0], time: timeAt(e), pixelTime: (to - from) / canvas.clientWidth, y };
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
function onPointerMove(e) {
  if (!drag) {
    const found = boxAt(e);
    const spot = spotAt(e);
    if (spot) showTip(e, lane.describe(spot));
    else showTip(e, found ? `${describe(found.picture, found.box)}\nabout ${duration(widthOf(found.box))}` : "");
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
  const found = e.shiftKey ? boxAt(e) : undefined;
  const spot = spotAt(e);
  if (period) set(period);
  else if (spot) lane.click(spot, e);
  else if (found) showFunction(functionOf(found.picture, found.box));
  else set({ from: "", to: "" });
}

export function connectGestures() {
  scroller.addEventListener("wheel", onWheel, { passive: false });
  canvas.addEventListener("pointerleave", hideTip);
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
