// The ruler, and each track's activity and flame chart.
import { describe, drawBoxes, rowsBetween, stackAt } from "./boxes.js";
import { byId, canvasOf, clear, hideTip, isDark, setExtent, showTip } from "./dom.js";
import { duration } from "./format.js";
import { asker } from "./server.js";
import { get, getList, set, showFunction } from "./state.js";
import { listTracks, place, showLabels, trackHeight } from "./tracks.js";

/** @typedef {import("./dom.js").Surface} Surface */
/** @typedef {import("./tracks.js").Track} Track */

const scroller = byId("timeline");
const canvas = canvasOf(scroller);
const [askActivity, columnWidth] = [asker("activity"), 3];
/** @type {import("./server.js").Overview} */
let overview;
/** @type {Track[]} */
let tracks = [];
/** @type {{anchor: number, x: number, range?: number[]} | undefined} */
let drag;
let frame = 0;

/** @param {typeof overview} shown */
export function resetTimeline(shown) {
  [overview, tracks, scroller.hidden] = [shown, listTracks(shown), shown.duration === 0];
}

const whole = () => [-overview.interval / 2, overview.duration + overview.interval / 2];

function view() {
  const [from, to] = get("view").split("_").map(Number);
  return from < to && Math.max(-from, to) < Number.MAX_SAFE_INTEGER ? [from, to] : whole();
}

/** @param {MouseEvent} e */
function timeAt({ clientX }) {
  const [[from, to], { left, width }] = [view(), canvas.getBoundingClientRect()];
  return from + Math.min(Math.max((clientX - left) / width, 0), 1) * (to - from);
}

/** @param {number} factor of the span @param {number} shift in spans @param {number} [around] the time that stays in place */
export function move(factor, shift, around) {
  const [[from, to], [first, last]] = [view(), whole()];
  const span = Math.min(Math.max((to - from) * factor, overview.interval, 1000), last - first);
  const centre = around ?? (from + to) / 2;
  const start = Math.min(Math.max(centre - ((centre - from) * span) / (to - from) + shift * span, first), last - span);
  set({ view: span === last - first ? "" : `${Math.round(start)}_${Math.round(start + span)}` }, true);
}

/** @returns {Track[]} those in view, once all are in their places */
function layOut() {
  const open = new Set(getList("open"));
  for (const track of tracks) track.chart = !track.isProcess && open.has(track.threads[0]) ? (track.chart ?? { ask: asker("chart"), rows: 0 }) : undefined;
  setExtent(scroller, place(tracks));
  const { scrollTop, clientHeight } = scroller;
  return tracks.filter(({ top, height }) => top + height > scrollTop + trackHeight && top < scrollTop + clientHeight);
}

/** @param {Surface} surface @param {(time: number) => number} x */
function drawRuler({ pen, width }, x) {
  const [from, to] = view();
  const least = Math.max(((to - from) * 110) / (width || 1), 1);
  const step = [1, 2, 5, 10].map((n) => n * 10 ** Math.floor(Math.log10(least))).find((n) => n >= least) ?? least;
  pen.clearRect(0, 0, width, trackHeight);
  pen.fillStyle = isDark() ? "#939bab" : "#667085";
  for (let tick = Math.ceil(from / step); tick * step < to; tick++) {
    const [at, text] = [x(tick * step), tick ? duration(tick * step, 12) : "0"];
    pen.fillRect(Math.round(at), 14, 1, 10);
    if (at + 4 + pen.measureText(text).width < width) pen.fillText(text, at + 4, 16);
  }
  pen.fillStyle = "#e5484d";
  for (const time of overview.losses) pen.fillRect(x(time) - 1, 0, 3, trackHeight);
}

/** @param {Surface} surface @param {(time: number) => number} x @param {Track} track @param {number} bottom */
function drawActivity({ pen }, x, { activity, isProcess }, bottom) {
  if (!activity) return;
  const { from, column, counts } = activity;
  const [full, reach] = [Math.max(column / overview.interval, ...counts, 1), Math.max(column, overview.interval) / 2];
  pen.fillStyle = isProcess ? "#8a93a3" : "#4f8df5";
  counts.forEach((count, i) => {
    if (!count) return;
    const middle = from + (i + 0.5) * column;
    const [left, right] = [Math.round(x(middle - reach)), Math.round(x(middle + reach))]; // whole pixels leave no seams
    pen.fillRect(left, bottom, Math.max(right - left, 1), -Math.max(2, (count / full) * (trackHeight - 4)));
  });
}

/** @param {Surface} surface @param {(time: number) => number} x */
function drawSelection({ pen, width, height }, x) {
  const range = drag?.range ?? (get("to") ? [Number(get("from")), Number(get("to"))] : undefined);
  byId("range").textContent = range ? `${duration(range[1] - range[0])} from ${duration(Math.max(range[0], 0), 4)}` : "Drag selects · Ctrl+wheel zooms";
  if (!range) return;
  const [left, right] = range.map((time) => Math.min(Math.max(Math.round(x(time)), -1), width));
  pen.fillStyle = isDark() ? "#16181db0" : "#ffffffb0";
  pen.fillRect(0, 0, left, height);
  pen.fillRect(right, 0, width, height);
  pen.fillStyle = "#3b82f6";
  for (const edge of [left, right]) pen.fillRect(edge, 0, 1, height);
}

function draw() {
  cancelAnimationFrame(frame);
  if (scroller.hidden) return;
  const [seen, surface, [from, to], { scrollTop }] = [layOut(), clear(scroller), view(), scroller];
  const x = (/** @type {number} */ time) => ((time - from) / (to - from)) * surface.width;
  const rule = (/** @type {number} */ y) => {
    surface.pen.fillStyle = "#8a93a340";
    surface.pen.fillRect(0, y - 1, surface.width, 1);
  };
  for (const track of seen) {
    const below = track.top + trackHeight - scrollTop;
    drawActivity(surface, x, track, below - 1);
    if (track.chart?.picture) drawBoxes(surface, track.chart.picture, from, to, below);
    rule(track.top + track.height - scrollTop);
  }
  drawRuler(surface, x);
  rule(trackHeight);
  drawSelection(surface, x);
  showLabels(byId("tracks"), seen, scrollTop);
}

/** Draws what was last fetched in the new view, so that gestures never wait for the server. */
export function sketchTimeline() {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(draw);
}

/** @param {Track[]} seen */
async function loadActivity(seen) {
  const [[first, last], { interval }] = [view(), overview];
  // Columns lie on a grid, or they would shimmer when panned, and hold whole intervals, or steady work would look jagged.
  let column = Math.ceil(((last - first) * columnWidth) / (canvas.clientWidth || 1));
  if (column > interval / 2) column = Math.ceil(column / interval) * interval;
  const from = Math.floor((first - interval / 2) / column) * column;
  const width = Math.ceil((last + interval / 2 - from) / column);
  const [processes, threads] = [seen.filter((t) => t.isProcess), seen.filter((t) => !t.isProcess)];
  const list = (/** @type {Track[]} */ some) => some.map((t) => t.threads[0]).join(".");
  /** @type {number[][]} */
  const rows = await askActivity({ from, to: from + width * column, width, processes: list(processes), threads: list(threads) });
  [...processes, ...threads].forEach((track, i) => (track.activity = { from, column, counts: rows[i] }));
}

/** @param {Track} track */
async function loadChart({ chart, top, threads }) {
  if (!chart) return;
  const [[from, to], above] = [view(), scroller.scrollTop - top - trackHeight];
  const rows = rowsBetween(above, above + parseFloat(getComputedStyle(scroller).maxHeight)); // the chart may make the timeline grow
  chart.picture = await chart.ask({ from, to, ...rows, width: canvas.clientWidth / 2, item: threads[0], search: get("search") });
  chart.rows = Math.max(chart.rows, chart.picture?.rows ?? 0); // shrinking would move what is below during a zoom
}

/** An answer holds its own times, so it is right even if the view has moved on. */
export async function loadTimeline() {
  if (scroller.hidden) return;
  const seen = layOut();
  await Promise.all([loadActivity(seen), ...seen.map(loadChart)]);
  draw();
}

/** @param {MouseEvent} e */
function frameAt(e) {
  const y = e.clientY - canvas.getBoundingClientRect().top + scroller.scrollTop;
  const track = y - scroller.scrollTop < trackHeight ? undefined : tracks.findLast(({ top }) => top <= y);
  const picture = track?.chart?.picture;
  const box = picture && stackAt(picture, timeAt(e), y - track.top - trackHeight).at(-1);
  return box && { picture, box };
}

function endDrag() {
  drag = undefined;
  sketchTimeline();
}

scroller.addEventListener("wheel", (e) => {
  const sideways = e.shiftKey ? e.deltaY || e.deltaX : Math.abs(e.deltaX) > Math.abs(e.deltaY) ? e.deltaX : 0;
  if (!e.ctrlKey && !e.metaKey && !sideways) return;
  e.preventDefault();
  move(sideways ? 1 : Math.exp(Math.max(-0.4, Math.min(0.4, e.deltaY / 100))), sideways / 1000, timeAt(e));
}, { passive: false });
canvas.addEventListener("pointerleave", hideTip);
canvas.addEventListener("pointerdown", (e) => {
  if (e.button !== 0) return;
  canvas.setPointerCapture(e.pointerId);
  drag = { anchor: timeAt(e), x: e.clientX };
});
canvas.addEventListener("pointermove", (e) => {
  const found = drag ? undefined : frameAt(e);
  showTip(e, found ? `${describe(found.picture, found.box)}\nabout ${duration(found.box[1])}` : "");
  if (!drag) return;
  drag.range = Math.abs(e.clientX - drag.x) > 2 ? [drag.anchor, timeAt(e)].map(Math.round).sort((a, b) => a - b) : undefined;
  sketchTimeline();
});
canvas.addEventListener("pointerup", (e) => {
  if (!drag) return;
  const [{ range }, found] = [drag, e.shiftKey && frameAt(e)];
  endDrag();
  if (range) set({ from: range[0], to: range[1] });
  else if (found) showFunction(found.picture.ids[found.box[3]]);
  else set({ from: "", to: "" });
});
canvas.addEventListener("pointercancel", endDrag);
byId("divider").onpointerdown = (e) => byId("divider").setPointerCapture(e.pointerId);
byId("divider").onpointermove = (e) => {
  if (byId("divider").hasPointerCapture(e.pointerId)) scroller.style.setProperty("--most", `${e.clientY - scroller.offsetTop}px`);
};
