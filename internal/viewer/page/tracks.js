// The timeline's rows: their order, their places and their names.
import { element } from "./dom.js";
import { clamp } from "./format.js";
import { rowHeight } from "./picture.js";
import { getList, set } from "./state.js";

/**
 * @typedef {object} Track
 * @property {number[]} threads one, or all of a process
 * @property {boolean} isProcess
 * @property {string} name
 * @property {number} id a pid or tid
 * @property {number} top
 * @property {number} height
 * @property {number} [laneHeight]
 * @property {HTMLElement} [label] made when first seen, as there may be many thousand tracks
 * @property {{from: number, columnTime: number, counts: number[]}} [activity]
 * @property {Chart} [chart] if the track is open
 */
/**
 * @typedef {object} Chart
 * @property {ReturnType<typeof import("./server.js").asker>} ask
 * @property {number} rows
 * @property {import("./picture.js").Picture} [picture]
 */
/** @typedef {import("./server.js").Overview["threads"]} Threads */

export const trackHeight = 24;

/**
 * @param {Threads} threads @param {number[]} members the indexes of those of one process
 * @returns {Track[]} one for each, the busiest first; if there are several, after one for them all
 */
function tracksOfProcess(threads, members) {
  const ofThreads = members
    .toSorted((a, b) => threads[b].samples - threads[a].samples)
    .map((n) => ({ threads: [n], isProcess: false, name: threads[n].name, id: threads[n].tid, top: 0, height: 0 }));
  if (members.length === 1) return ofThreads;
  const mainThread = members.find((n) => threads[n].tid === threads[n].pid) ?? members[0];
  const { name, pid } = threads[mainThread];
  return [{ threads: members, isProcess: true, name, id: pid, top: 0, height: 0 }, ...ofThreads];
}

/** @param {import("./server.js").Overview} overview @returns {Track[]} the busiest first */
export function listTracks({ threads }) {
  const byProcess = Map.groupBy(threads.keys(), (n) => threads[n].pid);
  return [...byProcess.values()]
    .map((members) => ({ members, samples: members.reduce((sum, n) => sum + threads[n].samples, 0) }))
    .sort((a, b) => b.samples - a.samples)
    .flatMap(({ members }) => tracksOfProcess(threads, members));
}

/** @param {Track[]} tracks @returns {number} their height, with the ruler above them */
export function place(tracks) {
  let top = trackHeight;
  for (const track of tracks) {
    track.top = top;
    track.height = trackHeight + (track.laneHeight ?? 0) + (track.chart?.rows ?? 0) * rowHeight;
    top += track.height;
  }
  return top;
}

/**
 * @param {Track} track @param {number[]} list of threads
 * @returns {string} the list without the track's threads if it has them all, and else with them
 */
function toggled({ threads }, list) {
  const own = new Set(threads);
  const listed = new Set(list);
  if (threads.every((n) => listed.has(n))) return list.filter((n) => !own.has(n)).join(".");
  return [...new Set([...list, ...threads])].join(".");
}

/** @param {Track} track @param {MouseEvent} click */
function select(track, click) {
  const chosen = getList("threads");
  const alone = track.threads.join(".");
  if (click.ctrlKey || click.metaKey) set({ threads: toggled(track, chosen) });
  else set({ threads: chosen.join(".") === alone ? "" : alone });
}

/** @param {Track} track */
function newLabel(track) {
  const { name, id, isProcess } = track;
  const arrow = element("i", "dim");
  arrow.title = "Flame chart";
  const texts = [element("span", "", name), element("small", "dim", String(id))];
  const label = isProcess ? element("div", "process", ...texts) : element("div", "", arrow, ...texts);
  label.title = `${name} (${isProcess ? "process" : "thread"} ${id})\nClick selects; Ctrl+click adds`;
  label.onclick = (e) => {
    if (e.target === arrow) set({ open: toggled(track, getList("open")) });
    else select(track, e);
  };
  return label;
}

/** @param {HTMLElement} column @param {Track[]} tracks those in view @param {number} scrolled */
export function showLabels(column, tracks, scrolled) {
  const chosen = new Set(getList("threads"));
  const labels = tracks.map((track) => {
    track.label ??= newLabel(track);
    const { label } = track;
    const bottom = track.top + track.height - scrolled;
    const top = clamp(track.top - scrolled, trackHeight, bottom - trackHeight); // a chart's name stays in view
    label.style.cssText = `top: ${top}px; height: ${bottom - top}px`;
    label.classList.toggle("on", track.threads.every((n) => chosen.has(n)));
    label.classList.toggle("open", Boolean(track.chart));
    return label;
  });
  // Putting a label back would lose a click that has begun on it.
  const shown = column.children;
  const areShown = labels.length === shown.length && labels.every((label, i) => label === shown[i]);
  if (!areShown) column.replaceChildren(...labels);
}
