// The timeline's rows: their order, their places and their names.
import { rowHeight } from "./boxes.js";
import { element } from "./dom.js";
import { getList, set } from "./state.js";

/**
 * @typedef {object} Track
 * @property {number[]} threads one, or all of a process
 * @property {boolean} isProcess
 * @property {string} name
 * @property {number} id a pid or tid
 * @property {number} top
 * @property {number} height
 * @property {HTMLElement} [label] made when first seen, as there may be many thousand tracks
 * @property {{from: number, column: number, counts: number[]}} [activity]
 * @property {{ask: ReturnType<typeof import("./server.js").asker>, rows: number, picture?: import("./boxes.js").Picture}} [chart]
 */

export const trackHeight = 24;

/** @param {import("./server.js").Overview} overview @returns {Track[]} the busiest first */
export function listTracks({ threads }) {
  const track = (/** @type {number[]} */ members, /** @type {number} */ named) => {
    const [{ name, pid, tid }, isProcess] = [threads[named], members.length > 1];
    return { threads: members, isProcess, name, id: isProcess ? pid : tid, top: 0, height: 0 };
  };
  return [...Map.groupBy(threads.keys(), (n) => threads[n].pid).values()]
    .map((members) => ({ members, samples: members.reduce((sum, n) => sum + threads[n].samples, 0) }))
    .sort((a, b) => b.samples - a.samples)
    .flatMap(({ members }) => {
      const own = members.toSorted((a, b) => threads[b].samples - threads[a].samples).map((n) => track([n], n));
      return members.length > 1 ? [track(members, members.find((n) => threads[n].tid === threads[n].pid) ?? members[0]), ...own] : own;
    });
}

/** @param {Track[]} tracks @returns {number} their height, with the ruler above them */
export function place(tracks) {
  let top = trackHeight;
  for (const track of tracks) {
    track.top = top;
    track.height = trackHeight + (track.chart?.rows ?? 0) * rowHeight;
    top += track.height;
  }
  return top;
}

/** @param {Track} track @param {number[]} list */
function toggled({ threads }, list) {
  const [own, listed] = [new Set(threads), new Set(list)];
  return (threads.every((n) => listed.has(n)) ? list.filter((n) => !own.has(n)) : [...new Set([...list, ...threads])]).join(".");
}

/** @param {Track} track */
function newLabel(track) {
  const { name, id, isProcess, threads } = track;
  const arrow = element("i", "dim");
  const label = element("div", isProcess ? "process" : "", isProcess ? "" : arrow, element("span", "", name), element("small", "dim", String(id)));
  label.title = `${name} (${isProcess ? "process" : "thread"} ${id})\nClick selects; Ctrl+click adds`;
  arrow.title = "Flame chart";
  label.onclick = (e) => {
    const [chosen, alone] = [getList("threads"), threads.join(".")];
    if (e.target === arrow) set({ open: toggled(track, getList("open")) });
    else if (e.ctrlKey || e.metaKey) set({ threads: toggled(track, chosen) });
    else set({ threads: chosen.join(".") === alone ? "" : alone });
  };
  return label;
}

/** @param {HTMLElement} column @param {Track[]} tracks those in view @param {number} scrolled */
export function showLabels(column, tracks, scrolled) {
  const chosen = new Set(getList("threads"));
  const labels = tracks.map((track) => {
    const label = (track.label ??= newLabel(track));
    const bottom = track.top + track.height - scrolled;
    const top = Math.min(Math.max(track.top - scrolled, trackHeight), bottom - trackHeight); // a chart's name stays in view
    label.style.cssText = `top: ${top}px; height: ${bottom - top}px`;
    label.classList.toggle("on", track.threads.every((n) => chosen.has(n)));
    label.classList.toggle("open", Boolean(track.chart));
    return label;
  });
  // Putting a label back would lose a click that has begun on it.
  if (labels.length !== column.children.length || labels.some((label, i) => label !== column.children[i])) column.replaceChildren(...labels);
}
