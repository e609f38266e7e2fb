// Shows what is known of the whole recording, in the header and the footer.
import { describePair, noteRuns, shownRuns, verdictText } from "./change.js";
import { byId } from "./dom.js";
import { isExported } from "./exported.js";
import { duration, percent } from "./format.js";
import { progress } from "./server.js";
import { get } from "./state.js";

/** @typedef {import("./server.js").Overview} Overview */

/** The text may be cut short, so it is the element's tooltip too. @param {string} id @param {string} text */
function showText(id, text) {
  byId(id).textContent = text;
  byId(id).title = text;
}

/** @param {Overview | undefined} overview */
function describeStage(overview) {
  if (progress.stage === "reading") return progress.text || "Reading…";
  if (progress.stage === "naming") return `Names are still loading: ${progress.text}`;
  return overview?.completeness;
}

/** @param {Overview | undefined} overview there is none at first */
export function showSummary(overview) {
  const length = overview?.duration ? duration(overview.duration) : "";
  showText("summary", [length, describeStage(overview)].filter(Boolean).join(" · "));
}

/** @param {Overview} overview */
function describeComparison(overview) {
  if (!overview.comparison) return "This event cannot be compared with the other recording.";
  const { total, other, absent } = overview.comparison;
  const unseen = get("side")
    ? "of the cost after is in new functions, which only After shows"
    : "of the cost before was in functions that are gone, which only Before shows";
  const warning = absent ? `${percent(absent, other)} ${unseen}.` : "";
  const runs = shownRuns(overview);
  const sums = runs > 1 ? `The graphs and the call tree add up ${runs} runs. ` : "";
  return `Per run: ${describePair(overview, total)}, ${verdictText(total.verdict)}. ${sums}${warning}`;
}

const rowActions = "Click shows source, right-click for more";
/** By tab; the other tabs are flame graphs. */
const tableLegends = new Map([
  ["tree", ["Italic: inlined", "Green dot: own code", rowActions]],
  ["functions", ["Green dot: own code", "A heading sorts", rowActions]],
  ["quality", []],
  ["spans", ["Click a name to list its spans, and a span to select it"]],
]);

/** @param {Overview} overview */
function flameLegend({ comparison }) {
  return [
    comparison && "Red grew, blue shrank, over the whole recordings",
    "Italic: inlined",
    "Striped: inferred",
    "Click zooms, Shift+click shows source, right-click for more",
  ];
}

/** @param {Overview} overview */
function legend(overview) {
  const { losses } = overview;
  const entries = [
    ...(tableLegends.get(get("tab")) ?? flameLegend(overview)),
    losses.length > 0 && "Red on the ruler: lost samples",
    isExported
      ? "Selecting time needs stackloom view"
      : "W S zoom, A D pan, Z zooms to the selection, Esc clears",
  ];
  return entries.filter(Boolean).join("  ·  ");
}

/** @param {Overview} overview */
export function showLegend(overview) {
  byId("legend").textContent = legend(overview);
}

/** @param {Overview} overview */
export function showOverview(overview) {
  const { title, events, event, findings, hasSides } = overview;
  noteRuns(overview);
  document.title = `${title} – stackloom`;
  showText("title", title);
  byId("event").replaceChildren(...events.map((e, id) => new Option(e.name, String(id), false, id === event)));
  const weighty = findings.filter((f) => !f.trifle).length;
  const qualityTab = byId("quality-tab");
  qualityTab.textContent = weighty ? `Quality (${weighty})` : "Quality";
  byId("comparison").hidden = !hasSides;
  byId("timeline").classList.toggle("compared", hasSides);
  byId("colour").hidden = Boolean(overview.comparison); // boxes then have the colour of their change
  byId("before").classList.toggle("on", Boolean(get("side")));
  byId("after").classList.toggle("on", !get("side"));
  showText("change", describeComparison(overview));
  if (overview.comparison) byId("change").title += `\n${overview.comparison.headline}`;
  showSummary(overview);
}
