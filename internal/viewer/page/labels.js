// The names of the timeline's rows, and what a click on them does.
import { element } from "./dom.js";
import { amount, clamp, duration, percent } from "./format.js";
import { getList, set } from "./state.js";
import { isFamily, threadsOf, trackHeight, weightOf } from "./tracks.js";

/** @typedef {import("./tracks.js").Track} Track */
/** @typedef {import("./server.js").Overview} Overview */

const deepestIndent = 8;

/**
 * @param {number[]} some @param {string} key of a list in the state
 * @returns {string} the list without them if it has them all, and else with them
 */
function toggled(some, key) {
  const listed = new Set(getList(key));
  const hasAll = some.every((n) => listed.has(n));
  for (const n of some) {
    if (hasAll) listed.delete(n);
    else listed.add(n);
  }
  return [...listed].join(".");
}

/** @param {Overview} overview @param {Track} track @param {MouseEvent | KeyboardEvent} e */
export function select(overview, track, e) {
  const threads = threadsOf(overview, track);
  const alone = threads.join(".");
  if (e.ctrlKey || e.metaKey) set({ threads: toggled(threads, "threads") });
  else set({ threads: getList("threads").join(".") === alone ? "" : alone });
}

/** @param {Track} track */
export function toggleFold({ hasChildren, id }) {
  if (hasChildren) set({ folded: toggled([id], "folded") });
}

/** @param {Track} track */
export function toggleChart({ thread, isFolded }) {
  if (thread !== undefined && !isFolded) set({ open: toggled([thread], "open") });
}

/** Counts are too long for a row. @param {Overview} overview @param {number} weight @param {number} total */
const shortAmount = ({ events, event }, weight, total) =>
  events[event].timed ? duration(weight) : percent(weight, total);

/** @param {Overview} overview @param {Track} track */
function describe(overview, track) {
  const kind = track.process === undefined ? "thread" : "process";
  const parent = track.parent && `${kind === "thread" ? "in" : "started by"} ${track.parent.name}`;
  const within = isFamily(overview, track) ? ", with all that is below it" : "";
  return [
    `${track.name} (${kind} ${track.id}) ${parent ?? ""}`.trim(),
    `${amount(overview, weightOf(overview, track))}${within}`,
    "Click selects; Ctrl+click adds",
  ].join("\n");
}

/** @param {Overview} overview @param {Track} track */
function newLabel(overview, track) {
  const fold = element("b", "dim");
  const chart = element("i", "");
  chart.title = "Flame chart (C)";
  const texts = [element("span", "", track.name), element("small", "dim", String(track.id)), element("data", "")];
  const label = element("div", track.process === undefined ? "thread" : "process", fold, ...texts, chart);
  label.id = `track-${track.process ?? ""}-${track.thread ?? ""}`;
  label.role = "treeitem";
  label.ariaLevel = String(track.depth + 1);
  label.style.setProperty("--depth", String(Math.min(track.depth, deepestIndent)));
  label.onclick = (e) => {
    if (e.target === fold && track.hasChildren) toggleFold(track);
    else if (e.target === chart) toggleChart(track);
    else select(overview, track, e);
  };
  return label;
}

/**
 * @typedef {object} Column what all labels are drawn with
 * @property {Overview} overview
 * @property {number} total the weight of all threads
 * @property {number} scrolled
 * @property {Track} [cursor] the row that keys act on
 */

/** @param {Column} column @param {Track} track @param {Set<number>} chosen threads */
function updateLabel({ overview, total, scrolled, cursor }, track, chosen) {
  track.label ??= newLabel(overview, track);
  const { label } = track;
  const bottom = track.top + track.height - scrolled;
  const top = clamp(track.top - scrolled, trackHeight, bottom - trackHeight); // a chart's name stays in view
  label.style.top = `${top}px`;
  label.style.height = `${bottom - top}px`;
  const isChosen = chosen.size > 0 && threadsOf(overview, track).every((n) => chosen.has(n));
  label.ariaSelected = String(isChosen);
  label.ariaExpanded = track.hasChildren ? String(!track.isFolded) : null;
  label.classList.toggle("on", isChosen);
  label.classList.toggle("open", Boolean(track.chart));
  label.classList.toggle("charts", track.thread !== undefined && !track.isFolded);
  label.classList.toggle("family", isFamily(overview, track));
  label.classList.toggle("found", Boolean(track.isFound));
  label.classList.toggle("cursor", track === cursor);
  label.title = describe(overview, track);
  const figure = label.getElementsByTagName("data")[0];
  const text = shortAmount(overview, weightOf(overview, track), total);
  if (figure.textContent !== text) figure.textContent = text;
  return label;
}

/** @param {HTMLElement} list @param {Track[]} tracks those in view @param {Column} column */
export function showLabels(list, tracks, column) {
  const chosen = new Set(getList("threads"));
  const labels = tracks.map((track) => updateLabel(column, track, chosen));
  // Putting a label back would lose a click that has begun on it.
  const shown = list.children;
  const areShown = labels.length === shown.length && labels.every((label, i) => label === shown[i]);
  if (!areShown) list.replaceChildren(...labels);
  list.setAttribute("aria-activedescendant", column.cursor?.label?.id ?? "");
}
