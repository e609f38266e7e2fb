// Fetches and draws the timeline: the ruler, and each track's activity and flame chart.
import { drawBoxes } from "./boxes.js";
import { byId, canvasOf, clear, setExtent } from "./dom.js";
import { duration } from "./format.js";
import { lane } from "./lanes.js";
import { drawActivity, drawLineAbove, drawRuler, drawSelection } from "./layers.js";
import { rowsBetween } from "./picture.js";
import { asker } from "./server.js";
import { get, getList } from "./state.js";
import { listTracks, place, showLabels, trackHeight } from "./tracks.js";
import { viewOf } from "./view.js";

/** @typedef {import("./tracks.js").Track} Track */
/** @typedef {import("./view.js").Period} Period */

export const scroller = byId("timeline");
export const canvas = canvasOf(scroller);
const askActivity = asker("activity");
const columnPixels = 3;
/** @type {import("./server.js").Overview} the timeline is hidden until there is one */
export let overview;
/** @type {Track[]} */
export let tracks = [];
/** @type {Period | undefined} what a drag that is under way would select */
let dragged;
let animationFrame = 0;

/** @param {typeof overview} shown */
export function resetTimeline(shown) {
  overview = shown;
  tracks = listTracks(shown);
  scroller.hidden = shown.duration === 0;
}

/** @returns {Track[]} those in view, once all are in their places */
function layOut() {
  const open = new Set(getList("open"));
  for (const track of tracks) {
    const isOpen = !track.isProcess && open.has(track.threads[0]);
    if (isOpen) track.chart ??= { ask: asker("chart"), rows: 0 };
    else track.chart = undefined;
    track.laneHeight = track.isProcess ? 0 : lane.heightOf(track.threads[0], overview);
  }
  setExtent(scroller, place(tracks));
  const { scrollTop, clientHeight } = scroller;
  return tracks.filter(({ top, height }) => top + height > scrollTop + trackHeight && top < scrollTop + clientHeight);
}

/** @returns {Period | undefined} */
function selectedPeriod() {
  if (dragged) return dragged;
  return get("to") ? { from: Number(get("from")), to: Number(get("to")) } : undefined;
}

/** @param {Period | undefined} selected */
function describeSelection(selected) {
  if (!selected) return "Drag selects · Ctrl+wheel zooms";
  const { from, to } = selected;
  return `${duration(to - from)} from ${duration(Math.max(from, 0), 4)}`;
}

function draw() {
  cancelAnimationFrame(animationFrame);
  if (scroller.hidden) return;
  const inView = layOut();
  const sheet = { ...clear(scroller), ...viewOf(overview) };
  const { scrollTop } = scroller;
  for (const track of inView) {
    const laneTop = track.top + trackHeight - scrollTop;
    const chartTop = laneTop + (track.laneHeight ?? 0);
    drawActivity(sheet, track, overview.interval, laneTop - 1);
    if (track.laneHeight) lane.draw(sheet, track.threads[0], laneTop);
    if (track.chart?.picture) drawBoxes(sheet, track.chart.picture, sheet.from, sheet.to, chartTop);
    drawLineAbove(sheet, track.top + track.height - scrollTop);
  }
  drawRuler(sheet, overview.losses);
  drawLineAbove(sheet, trackHeight);
  const selected = selectedPeriod();
  byId("range").textContent = describeSelection(selected);
  if (selected) drawSelection(sheet, selected);
  showLabels(byId("tracks"), inView, scrollTop);
}

/** Draws what was last fetched in the new view, so that gestures never wait for the server. */
export function sketchTimeline() {
  cancelAnimationFrame(animationFrame);
  animationFrame = requestAnimationFrame(draw);
}

/** @param {Period | undefined} period is drawn in place of the selection */
export function showDragged(period) {
  dragged = period;
  sketchTimeline();
}

/**
 * The columns in which activity is counted. They lie on a grid, or they would shimmer when panned,
 * and hold whole intervals, or steady work would look jagged.
 */
function activityColumns() {
  const view = viewOf(overview);
  const { interval } = overview;
  let columnTime = Math.ceil(((view.to - view.from) * columnPixels) / (canvas.clientWidth || 1));
  if (columnTime > interval / 2) columnTime = Math.ceil(columnTime / interval) * interval;
  const from = Math.floor((view.from - interval / 2) / columnTime) * columnTime;
  const count = Math.ceil((view.to + interval / 2 - from) / columnTime);
  return { from, columnTime, count };
}

/** @param {Track[]} some */
const firstThreadsOf = (some) => some.map((track) => track.threads[0]).join(".");

/** @param {Track[]} inView */
async function loadActivity(inView) {
  const { from, columnTime, count } = activityColumns();
  const processes = inView.filter((track) => track.isProcess);
  const threads = inView.filter((track) => !track.isProcess);
  /** @type {number[][]} */
  const rows = await askActivity({
    from,
    to: from + count * columnTime,
    width: count,
    processes: firstThreadsOf(processes),
    threads: firstThreadsOf(threads),
  });
  for (const [i, track] of [...processes, ...threads].entries()) track.activity = { from, columnTime, counts: rows[i] };
}

/** @param {Track} track */
async function loadChart({ chart, top, threads }) {
  if (!chart) return;
  const scrolledPast = scroller.scrollTop - top - trackHeight;
  const greatestHeight = parseFloat(getComputedStyle(scroller).maxHeight); // the chart may make the timeline grow
  chart.picture = await chart.ask({
    ...viewOf(overview),
    ...rowsBetween(scrolledPast, scrolledPast + greatestHeight),
    width: canvas.clientWidth / 2,
    item: threads[0],
    search: get("search"),
  });
  chart.rows = Math.max(chart.rows, chart.picture?.rows ?? 0); // shrinking would move what is below during a zoom
}

/** An answer holds its own times, so it is right even if the view has moved on. */
export async function loadTimeline() {
  if (scroller.hidden) return;
  const inView = layOut();
  const withLanes = inView.filter((track) => track.laneHeight).map((track) => track.threads[0]);
  const lanes = lane.load(withLanes, viewOf(overview), canvas.clientWidth);
  await Promise.all([loadActivity(inView), lanes, ...inView.map(loadChart)]);
  draw();
}
