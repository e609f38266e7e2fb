import { boxAt, describe, drawBoxes, heightOf, rowHeight } from "./boxes.js";
import { byId, clear, duration, element, isDark, showTip } from "./dom.js";
import { ask, coalesced, get, getList, set } from "./state.js";

/** @typedef {{threads: number[], isProcess: boolean, line: HTMLElement, canvas: HTMLCanvasElement, arrow: HTMLElement, counts?: number[], chart?: import("./boxes.js").Picture}} Track */

const [trackHeight, columnWidth] = [23, 3];
/** @type {import("./main.js").Overview} */
let overview;
/** @type {Track[]} */
let tracks = [];
let counted = [0, 1]; // the view that the counts are for
/** @type {number[] | undefined} */
let dragged;

const whole = () => [-overview.interval / 2, overview.duration + overview.interval / 2];
const view = () => (get("view") ? get("view").split("_").map(Number) : whole());
const ruler = () => /** @type {HTMLCanvasElement} */ (document.getElementById("ruler"));

/** @param {number} clientX */
function timeAt(clientX) {
  const [[from, to], box] = [view(), ruler().getBoundingClientRect()];
  return from + ((clientX - box.left) / box.width) * (to - from);
}

/** @param {number} factor of the span @param {number} shift in spans @param {number} [around] the time that stays in place */
export function move(factor, shift, around) {
  const [[from, to], [first, last]] = [view(), whole()];
  const span = Math.min(Math.max((to - from) * factor, Math.max(overview.interval, 1000)), last - first);
  const centre = around ?? (from + to) / 2;
  const start = Math.min(Math.max(centre - ((centre - from) * span) / (to - from) + shift * span, first), last - span);
  set({ view: span === last - first ? "" : `${Math.round(start)}_${Math.round(start + span)}` }, true);
}

/** @param {number[]} threads @param {string} name @param {boolean} isProcess @returns {Track} */
function newTrack(threads, name, isProcess) {
  const [arrow, canvas] = [element("i", "dim"), element("canvas", "")];
  const label = element("span", "", isProcess ? "" : arrow, name);
  const track = { threads, isProcess, canvas, arrow, line: element("div", isProcess ? "row process" : "row", label, canvas) };
  const toggled = (/** @type {number[]} */ list) => (threads.every((n) => list.includes(n)) ? list.filter((n) => !threads.includes(n)) : [...new Set([...list, ...threads])]);
  label.title = `${name}\nClick selects; Ctrl+click adds`;
  label.onclick = (e) => {
    if (e.target === arrow) set({ open: toggled(getList("open")).join(".") });
    else set({ threads: toggled(getList("threads").filter((n) => e.ctrlKey || e.metaKey || threads.includes(n))).join(".") });
  };
  canvas.onmouseleave = (e) => showTip(e, "");
  canvas.onmousemove = (e) => {
    const { chart } = /** @type {Track} */ (track);
    const box = chart && boxAt(chart, timeAt(e.clientX), e.offsetY - trackHeight);
    showTip(e, box ? `${describe(box, chart.labels[box[3]])}\nabout ${duration(box[1])}` : "");
  };
  return track;
}

/** @param {import("./main.js").Overview} shown */
export function listTracks(shown) {
  overview = shown;
  const { threads } = shown;
  const weight = (/** @type {number[]} */ list) => list.reduce((sum, n) => sum + threads[n].samples, 0);
  const processes = [...Map.groupBy(threads.keys(), (n) => threads[n].pid).values()].sort((a, b) => weight(b) - weight(a));
  tracks = processes.flatMap((members) => {
    const main = threads[members.find((n) => threads[n].tid === threads[n].pid) ?? members[0]];
    const own = members.sort((a, b) => weight([b]) - weight([a])).map((n) => newTrack([n], `${threads[n].name} ${threads[n].tid}`, false));
    return members.length > 1 ? [newTrack(members, `${main.name} (process ${main.pid})`, true), ...own] : own;
  });
  byId("tracks").replaceChildren();
  for (const track of tracks) byId("tracks").append(track.line);
  byId("timeline").hidden = shown.duration === 0;
}

function visible() {
  const frame = byId("timeline").getBoundingClientRect();
  return tracks.filter(({ line }) => line.getBoundingClientRect().bottom > frame.top && line.getBoundingClientRect().top < frame.bottom);
}

/** @param {CanvasRenderingContext2D} pen @param {number} width @param {number} height */
function shadeSelection(pen, width, height) {
  const [[from, to], range] = [view(), dragged ?? (get("to") ? [Number(get("from")), Number(get("to"))] : undefined)];
  if (!range) return;
  const [left, right] = range.map((time) => ((time - from) / (to - from)) * width);
  pen.fillStyle = isDark() ? "#16181db0" : "#ffffffb0";
  pen.fillRect(0, 0, Math.max(left, 0), height);
  pen.fillRect(Math.max(right, 0), 0, width, height);
  pen.fillStyle = "#3b82f6";
  for (const x of [left, right]) pen.fillRect(x, 0, 1, height);
}

function drawRuler() {
  const [{ pen, width }, [from, to]] = [clear(ruler(), trackHeight), view()];
  const least = ((to - from) * 110) / (width || 1);
  const step = [1, 2, 5, 10].map((n) => n * 10 ** Math.floor(Math.log10(least))).find((n) => n >= least) ?? least;
  pen.fillStyle = "#8a93a3";
  for (let time = Math.ceil(from / step) * step; time < to; time += step) {
    const x = ((time - from) / (to - from)) * width;
    pen.fillRect(x, 13, 1, 10);
    const text = time ? duration(time, 9) : "0";
    if (x + 4 + pen.measureText(text).width < width) pen.fillText(text, x + 4, 15);
  }
  pen.fillStyle = "#e5484d";
  for (const time of overview.losses) pen.fillRect(((time - from) / (to - from)) * width - 1, 0, 3, trackHeight);
  shadeSelection(pen, width, trackHeight);
}

/**
 * Most of a deep chart is scrolled away, and scrolling draws again.
 * @param {import("./boxes.js").Picture} chart @param {HTMLCanvasElement} canvas
 */
function nearView(chart, canvas) {
  const [frame, { top }] = [byId("timeline").getBoundingClientRect(), canvas.getBoundingClientRect()];
  const [first, last] = [frame.top - frame.height / 2, frame.bottom + frame.height / 2].map((y) => (y - top) / rowHeight);
  return { ...chart, boxes: chart.boxes.filter((box) => box[2] >= first && box[2] <= last) };
}

// What was last fetched is drawn at once in the new view, so that gestures never wait for the server.
function draw() {
  const [[from, to], open, chosen] = [view(), getList("open"), getList("threads")];
  drawRuler();
  for (const track of visible()) {
    const { counts = [], threads } = track;
    if (track.isProcess || !open.includes(threads[0])) track.chart = undefined;
    track.arrow.textContent = track.chart ? "▾" : "▸";
    track.line.classList.toggle("on", threads.every((n) => chosen.includes(n)));
    const height = trackHeight + (track.chart ? heightOf(track.chart) : 0);
    const { pen, width } = clear(track.canvas, height);
    const column = (counted[1] - counted[0]) / counts.length;
    const [scale, full] = [width / (to - from), Math.max(column / overview.interval, ...counts, 1)];
    pen.fillStyle = track.isProcess ? "#8a93a3" : "#4f8df5";
    const edge = (/** @type {number} */ i) => Math.round((counted[0] + i * column - from) * scale); // whole pixels leave no seams
    counts.forEach((count, i) => count && pen.fillRect(edge(i), trackHeight, Math.max(edge(i + 1) - edge(i), 1), -Math.max(1, (count / full) * (trackHeight - 3))));
    if (track.chart) drawBoxes(pen, nearView(track.chart, track.canvas), from, to, width, trackHeight);
    shadeSelection(pen, width, height);
  }
}

const load = coalesced(async () => {
  const [[from, to], width, shown, open] = [view(), ruler().clientWidth, visible(), getList("open")];
  const threads = [...new Set(shown.flatMap((track) => track.threads))];
  const columns = Math.ceil(width / columnWidth / Math.max(1, threads.length / 500));
  const charts = shown.filter((t) => !t.isProcess && open.includes(t.threads[0])).map(async (t) => {
    t.chart = await ask("chart", { from, to, width: width / 2, item: t.threads[0] });
  });
  /** @type {[number[][], ...void[]]} */
  const [rows] = await Promise.all([ask("activity", { from, to, width: columns, threads: threads.join(".") }), ...charts]);
  const byThread = new Map(threads.map((n, i) => [n, rows[i] ?? []]));
  for (const track of tracks) track.counts = undefined;
  for (const track of shown) track.counts = Array.from({ length: columns }, (_, i) => track.threads.reduce((sum, n) => sum + (byThread.get(n)?.[i] ?? 0), 0));
  counted = [from, to];
  draw();
  if (visible().some((track) => !track.counts)) load();
});

export async function showTimeline() {
  if (byId("timeline").hidden) return;
  draw();
  await load();
}

byId("timeline").onscroll = showTimeline;
byId("timeline").onwheel = (e) => {
  const sideways = e.shiftKey ? e.deltaY || e.deltaX : Math.abs(e.deltaX) > Math.abs(e.deltaY) ? e.deltaX : 0;
  if (!e.ctrlKey && !e.metaKey && !sideways) return;
  e.preventDefault();
  move(sideways ? 1 : Math.exp(Math.max(-0.4, Math.min(0.4, e.deltaY / 100))), sideways / 1000, timeAt(e.clientX));
};
byId("timeline").onmousedown = (down) => {
  if (!(down.target instanceof HTMLCanvasElement)) return;
  const anchor = timeAt(down.clientX);
  document.onmousemove = (e) => {
    dragged = [anchor, timeAt(e.clientX)].map(Math.round).sort((a, b) => a - b);
    draw();
  };
  document.onmouseup = (e) => {
    const [from, to] = dragged && Math.abs(e.clientX - down.clientX) > 2 ? dragged : ["", ""];
    [dragged, document.onmousemove, document.onmouseup] = [undefined, null, null];
    set({ from, to });
  };
};
