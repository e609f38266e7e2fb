// The lower part of the page, which shows the tab that is chosen.
import { byId, isDark } from "./dom.js";
import { loadFlame } from "./flame.js";
import { amount, percent } from "./format.js";
import { loadFunctions } from "./functions.js";
import { gridRevision } from "./grid.js";
import { loadQuality } from "./quality.js";
import { progress } from "./server.js";
import { loadSpans } from "./spans.js";
import { address, get, selection } from "./state.js";
import { loadTree } from "./tree.js";

/** @typedef {import("./server.js").Overview} Overview */
/**
 * @typedef {object} Content
 * @property {HTMLElement} element
 * @property {() => void} paint
 * @property {string} [note] is shown in the element's place
 * @property {number} [total] the weight that is selected
 * @property {number} [matched] the part of it that the search matches
 */
/**
 * A panel fetches first and paints apart from that, so that an answer which is out of date can be dropped.
 * @typedef {(overview: Overview) => Promise<Content>} Panel
 */

/** @type {Map<string, Panel>} by tab; the other tabs are flame graphs */
const tables = new Map([
  ["tree", loadTree],
  ["functions", loadFunctions],
  ["quality", loadQuality],
  ["spans", loadSpans],
]);
/** Their rows are fetched as they scroll. */
export const growingScrollers = [byId("flame"), byId("list"), byId("branches"), byId("span-list")];
let paintedKey = "";

/** All that the panel's looks depend on. */
function panelKey() {
  const size = [devicePixelRatio, byId("panel").clientWidth, byId("panel").clientHeight];
  const scrolled = growingScrollers.map((scroller) => scroller.scrollTop);
  return [address("view", "open"), progress.stage, isDark(), gridRevision(), ...size, ...scrolled].join();
}

/** @param {Overview} overview @param {Content} content */
function describeWeight(overview, { total, matched }) {
  if (!total) return "";
  if (matched !== undefined) return `${percent(matched, total)} matches`;
  const hasSelection = Object.values(selection()).some(Boolean);
  return `${amount(overview, total)} ${hasSelection ? "selected" : "in all"}`;
}

/** @param {Overview} overview @param {Content} content */
function show(overview, content) {
  const { element, note = "" } = content;
  byId("note").textContent = overview.threads.length ? note : "There are no samples of this event.";
  const visible = note ? byId("note") : element;
  const isNew = visible.hidden;
  for (const child of byId("panel").children) child.toggleAttribute("hidden", child !== visible);
  byId("status").textContent = describeWeight(overview, content);
  content.paint();
  const isTyping = document.activeElement instanceof HTMLInputElement;
  if (isNew && !isTyping) visible.querySelector("table")?.focus({ preventScroll: true });
}

/** @param {Overview} overview @returns {Promise<boolean>} false if the answer was out of date when it came */
export async function updatePanel(overview) {
  const key = panelKey();
  if (key === paintedKey) return true;
  const load = tables.get(get("tab")) ?? loadFlame;
  const content = await load(overview);
  if (key !== panelKey()) return false;
  show(overview, content);
  paintedKey = key;
  return true;
}
