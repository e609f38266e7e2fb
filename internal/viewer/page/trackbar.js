// Fills the bar above the timeline.
import { originColours } from "./colours.js";
import { byId, isDark } from "./dom.js";
import { duration } from "./format.js";
import { get, getList } from "./state.js";

/** @typedef {import("./server.js").Overview} Overview */

/** @param {number} count @param {string} one @param {string} many */
const counted = (count, one, many) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

/** @param {Overview} overview */
function describeChosen({ threads }) {
  const chosen = getList("threads").flatMap((n) => threads[n] ?? []);
  if (chosen.length === 0) return "";
  if (chosen.length === 1) return `${chosen[0].name} (${chosen[0].tid})`;
  const mostNames = 3;
  const names = [...new Set(chosen.map((thread) => thread.name))];
  const rest = names.length > mostNames ? ", …" : "";
  return `${counted(chosen.length, "thread", "threads")}: ${names.slice(0, mostNames).join(", ")}${rest}`;
}

/** @param {Overview} overview @param {import("./tracks.js").Track[]} tracks those that are shown */
function describeRows({ processes, threads }, tracks) {
  if (get("rows").trim()) return `${tracks.filter((track) => track.isFound).length.toLocaleString("en")} found`;
  return `${counted(processes.length, "process", "processes")}, ${counted(threads.length, "thread", "threads")}`;
}

/** @param {import("./view.js").Period | undefined} selected */
function describePeriod(selected) {
  if (!selected) return "Drag selects · Ctrl+wheel zooms";
  const { from, to } = selected;
  return `${duration(to - from)} from ${duration(Math.max(from, 0), 4)}`;
}

/**
 * @param {Overview} overview @param {import("./tracks.js").Track[]} tracks those that are shown
 * @param {import("./view.js").Period | undefined} selected
 */
export function showTrackBar(overview, tracks, selected) {
  byId("find-track").value = get("rows");
  byId("fold-all").textContent = get("folded") ? "Unfold" : "Fold";
  byId("fold-all").disabled = Boolean(get("rows")) || !tracks.some((track) => track.hasChildren);
  byId("track-count").textContent = describeRows(overview, tracks);
  const chosen = byId("chosen-tracks");
  chosen.textContent = describeChosen(overview);
  chosen.hidden = !chosen.textContent;
  byId("range").textContent = describePeriod(selected);
  const colours = originColours(isDark());
  byId("origins").querySelectorAll("span").forEach((key, n) => key.style.setProperty("--key", colours[n]));
}
