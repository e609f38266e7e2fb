// Fetches and draws the timeline: the ruler, and each track's activity and flame chart.
import { drawBoxes } from "./boxes.js";
import { byId, canvasOf, clear, setExtent } from "./dom.js";
import { clamp } from "./format.js";
import { showLabels } from "./labels.js";
import { lane } from "./lanes.js";
import { drawActivity, drawLineAbove, drawRuler, drawSelection } from "./layers.js";
import { rowsBetween } from "./picture.js";
import { asker } from "./server.js";
import { get, getList } from "./state.js";
import { showTrackBar } from "./trackbar.js";
import { foundTracks, isFamily, listTracks, place, threadsOf, trackHeight, unfoldedTracks } from "./tracks.js";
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
let allTracks = [];
/** @type {Track[]} those that the folds or the search leave */
export let tracks = [];
/** @type {string | undefined} the folds and the search that they were chosen by */
let tracksChosenBy;
/** @type {Track | undefined} the row that keys act on */
export let cursor;
let totalWeight = 0;
let mustReveal = false;
/** @type {Period | undefined} what a drag that is under way would select */
let dragged;
let animationFrame = 0;

/** @param {typeof overview} of */
const rowsAsText = (of) => JSON.stringify([of.title, of.event, of.threads, of.processes]);

/** @param {typeof overview} shown */
export function resetTimeline(shown) {
  const hasSameRows = overview && rowsAsText(overview) === rowsAsText(shown);
  overview = shown;
  if (hasSameRows) return; // as after a transform, which must not make the timeline blink or jump
  allTracks = listTracks(shown);
  tracksChosenBy = undefined;
  cursor = undefined;
  totalWeight = shown.threads.reduce((sum, thread) => sum + thread.weight, 0);
  mustReveal = true;
  scroller.hidden = shown.duration === 0;
  byId("track-bar").hidden = scroller.hidden;
}

function chooseTracks() {
  const search = get("rows").trim().toLowerCase();
  const chosenBy = `${get("folded")} ${search}`;
  if (chosenBy === tracksChosenBy) return;
  tracksChosenBy = chosenBy;
  tracks = search ? foundTracks(allTracks, search) : unfoldedTracks(allTracks, new Set(getList("folded")));
}

/** @param {Track[]} some */
function thoseInView(some) {
  const { scrollTop, clientHeight } = scroller;
  return some.filter(({ top, height }) => top + height > scrollTop + trackHeight && top < scrollTop + clientHeight);
}

/** Scrolls to the first selected row, unless one is in view. */
function scrollToSelected() {
  const chosen = new Set(getList("threads"));
  if (chosen.size === 0) return;
  const isInnermost = (/** @type {Track} */ track) => track.isFolded || track.thread !== undefined;
  const selected = tracks.filter(isInnermost).filter((track) => threadsOf(overview, track).some((n) => chosen.has(n)));
  if (selected.length === 0 || thoseInView(selected).length > 0) return;
  cursor = selected[0];
  scroller.scrollTop = cursor.top - scroller.clientHeight / 2;
}

export function revealSelected() {
  mustReveal = true;
  sketchTimeline();
}

/** @param {Track | undefined} track */
export function moveCursor(track, { scroll = true } = {}) {
  cursor = track;
  sketchTimeline();
  if (!track || !scroll) return;
  const least = track.top + trackHeight - scroller.clientHeight;
  scroller.scrollTop = clamp(scroller.scrollTop, least, track.top - trackHeight);
}

/** @returns {Track[]} those in view, once all are in their places */
function layOut() {
  chooseTracks();
  const open = new Set(getList("open"));
  for (const track of tracks) {
    const thread = track.isFolded ? undefined : track.thread;
    if (thread !== undefined && open.has(thread)) track.chart ??= { ask: asker("chart"), rows: 0 };
    else track.chart = undefined;
    track.laneHeight = thread === undefined ? 0 : lane.heightOf(thread, overview);
  }
  setExtent(scroller, place(tracks));
  if (mustReveal) scrollToSelected();
  mustReveal = false;
  return thoseInView(tracks);
}

/** @returns {Period | undefined} */
function selectedPeriod() {
  if (dragged) return dragged;
  return get("to") ? { from: Number(get("from")), to: Number(get("to")) } : undefined;
}

function draw() {
  cancelAnimationFrame(animationFrame);
  if (scroller.hidden) return;
  const inView = layOut();
  const sheet = { ...clear(scroller), ...viewOf(overview) };
  const { scrollTop } = scroller;
  for (const track of inView) {
    const laneTop = track.top + trackHeight - scrollTop;
    const chartTop = laneTop + track.laneHeight;
    drawActivity(sheet, track, overview.interval, laneTop - 1);
    if (track.laneHeight) lane.draw(sheet, Number(track.thread), laneTop);
    if (track.chart?.picture) drawBoxes(sheet, track.chart.picture, sheet.from, sheet.to, chartTop);
    drawLineAbove(sheet, track.top + track.height - scrollTop);
  }
  drawRuler(sheet, overview.losses);
  drawLineAbove(sheet, trackHeight);
  const selected = selectedPeriod();
  if (selected) drawSelection(sheet, selected);
  showTrackBar(overview, tracks, selected);
  showLabels(byId("tracks"), inView, { overview, total: totalWeight, scrolled: scrollTop, cursor });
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

/** @param {Track[]} inView */
async function loadActivity(inView) {
  const { from, columnTime, count } = activityColumns();
  const threads = inView.filter((track) => track.process === undefined);
  const families = inView.filter((track) => isFamily(overview, track));
  const processes = inView.filter((track) => !threads.includes(track) && !families.includes(track));
  /** @type {number[][][]} */
  const rows = await askActivity({
    from,
    to: from + count * columnTime,
    width: count,
    families: families.map((track) => track.process).join("."),
    processes: processes.map((track) => track.process).join("."),
    threads: threads.map((track) => track.thread).join("."),
  });
  const asked = [...families, ...processes, ...threads];
  for (const [i, track] of asked.entries()) track.activity = { from, columnTime, counts: rows[i] };
}

/** @param {Track} track */
async function loadChart({ chart, top, laneHeight, thread }) {
  if (!chart) return;
  const scrolledPast = scroller.scrollTop - top - trackHeight - laneHeight;
  const greatestHeight = parseFloat(getComputedStyle(scroller).maxHeight); // the chart may make the timeline grow
  chart.picture = await chart.ask({
    ...viewOf(overview),
    ...rowsBetween(scrolledPast, scrolledPast + greatestHeight),
    width: canvas.clientWidth / 2,
    item: Number(thread),
    search: get("search"),
  });
  chart.rows = Math.max(chart.rows, chart.picture?.rows ?? 0); // shrinking would move what is below during a zoom
}

/** An answer holds its own times, so it is right even if the view has moved on. */
export async function loadTimeline() {
  if (scroller.hidden) return;
  const inView = layOut();
  const withLanes = inView.filter((track) => track.laneHeight).map((track) => Number(track.thread));
  const lanes = lane.load(withLanes, viewOf(overview), canvas.clientWidth);
  await Promise.all([loadActivity(inView), lanes, ...inView.map(loadChart)]);
  draw();
}
