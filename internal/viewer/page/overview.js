// Shows what is known of the whole recording, in the header and the footer.
import { byId, tabs } from "./dom.js";
import { amount, duration, percent } from "./format.js";
import { beforeAndAfter } from "./picture.js";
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
  if (!overview.comparison) return "The other recording lacks this event.";
  const { own, other, absent } = overview.comparison;
  const [before, after] = beforeAndAfter(own, other).map((weight) => amount(overview, weight));
  const unseen = get("side")
    ? "of the cost after is in new functions, which only After shows"
    : "of the cost before was in functions that are gone, which only Before shows";
  const warning = absent ? `${percent(absent, other)} ${unseen}.` : "";
  return `${before} before, ${after} after. ${warning}`;
}

/** @param {Overview} overview */
function legend({ comparison, losses }) {
  const entries = [
    comparison && "Red grew, blue shrank, over the whole recordings",
    "Italic: inlined",
    "Striped: inferred",
    losses.length > 0 && "Red on the ruler: lost samples",
    "Click zooms, Shift+click shows source",
    "W S zoom, A D pan, Z zooms to the selection, Esc clears",
  ];
  return entries.filter(Boolean).join("  ·  ");
}

/** @param {Overview} overview */
export function showOverview(overview) {
  const { title, events, event, findings, hasSides } = overview;
  document.title = `${title} – stackloom`;
  showText("title", title);
  byId("event").replaceChildren(...events.map((e, id) => new Option(e.name, String(id), false, id === event)));
  const weighty = findings.filter((f) => !f.trifle).length;
  const qualityTab = tabs[3];
  qualityTab.textContent = weighty ? `Quality (${weighty})` : "Quality";
  byId("legend").textContent = legend(overview);
  byId("comparison").hidden = !hasSides;
  byId("before").classList.toggle("on", Boolean(get("side")));
  byId("after").classList.toggle("on", !get("side"));
  showText("change", describeComparison(overview));
  showSummary(overview);
}
