// Keeps the page in step with the state and the server, and handles its controls.
import { inOrder } from "./boxes.js";
import { byId, hideTip, isDark, systemIsDark } from "./dom.js";
import { loadFlame } from "./flame.js";
import { amount, duration, percent } from "./format.js";
import { asker, followProgress, progress } from "./server.js";
import { address, get, selection, set } from "./state.js";
import { loadFunctions, loadQuality } from "./tables.js";
import { loadTimeline, move, resetTimeline, sketchTimeline } from "./timeline.js";

/** @typedef {import("./server.js").Overview} Overview */
/**
 * A panel fetches first and paints apart from that, so that an answer which is out of date can be dropped.
 * A note is shown in the element's place.
 * @typedef {(overview: Overview) => Promise<{element: HTMLElement, paint: () => void, note?: string, total?: number, matched?: number}>} Panel
 */

const tabs = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("[data-tab]")]);
/** @type {Map<string, Panel>} */
const tables = new Map([["functions", loadFunctions], ["quality", loadQuality]]);
const growing = [byId("flame"), byId("list")]; // their rows are fetched as they scroll
const askOverview = asker("overview");
/** @type {Overview} */
let overview;
let [paintedKey, updating, outdated] = ["", false, false];

function showSummary() {
  const text = { reading: progress.text || "Reading…", naming: `Names are still loading: ${progress.text}`, done: overview?.completeness }[progress.stage];
  byId("summary").textContent = byId("summary").title = [overview?.duration && duration(overview.duration), text].filter(Boolean).join(" · ");
}

function describeComparison() {
  if (!overview.comparison) return "The other recording lacks this event.";
  const { own, other, absent } = overview.comparison;
  const [before, after] = inOrder(own, other).map((weight) => amount(overview, weight));
  const unseen = get("side") ? "of the cost after is in new functions, which only After shows" : "of the cost before was in functions that are gone, which only Before shows";
  return `${before} before, ${after} after. ${absent ? `${percent(absent, other)} ${unseen}.` : ""}`;
}

function showOverview() {
  const { title, events, event, findings, hasSides, comparison, losses } = overview;
  document.title = `${title} – stackloom`;
  byId("title").textContent = byId("title").title = title;
  byId("event").replaceChildren(...events.map((e, id) => new Option(e.name, String(id), false, id === event)));
  const weighty = findings.filter((f) => !f.trifle).length;
  tabs[3].textContent = weighty ? `Quality (${weighty})` : "Quality";
  byId("legend").textContent = [
    comparison && "Red grew, blue shrank, over the whole recordings", "Italic: inlined", "Striped: inferred", losses.length && "Red on the ruler: lost samples",
    "Click zooms, Shift+click shows source", "W S zoom, A D pan, Z zooms to the selection, Esc clears",
  ].filter(Boolean).join("  ·  ");
  byId("comparison").hidden = !hasSides;
  byId("before").classList.toggle("on", Boolean(get("side")));
  byId("after").classList.toggle("on", !get("side"));
  byId("change").textContent = byId("change").title = describeComparison();
  showSummary();
  resetTimeline(overview);
}

/** All that the panel's looks depend on. */
const panelKey = () => [address("view", "open"), progress.stage, isDark(), devicePixelRatio, innerWidth, byId("panel").clientHeight, ...growing.map((e) => e.scrollTop)].join();

async function updatePanel() {
  const key = panelKey();
  if (key === paintedKey) return;
  const { element, paint, note = "", total, matched } = await (tables.get(get("tab")) ?? loadFlame)(overview);
  if (key !== panelKey()) {
    outdated = true;
    return;
  }
  byId("note").textContent = overview.threads.length ? note : "There are no samples of this event.";
  for (const child of byId("panel").children) child.toggleAttribute("hidden", child !== (note ? byId("note") : element));
  const extent = Object.values(selection()).some(Boolean) ? "selected" : "in all";
  byId("status").textContent = !total ? "" : matched === undefined ? `${amount(overview, total)} ${extent}` : `${percent(matched, total)} matches`;
  paint();
  paintedKey = key;
}

/** One update runs at a time, so answers cannot overtake each other. Changes meanwhile become one more round. */
async function update() {
  outdated = true;
  delete document.body.dataset.shown;
  if (updating || progress.stage === "reading") return;
  try {
    for (updating = true; outdated; ) {
      outdated = false;
      const answer = await askOverview({});
      if (outdated) continue;
      if (answer !== overview) {
        overview = answer;
        showOverview();
      }
      await Promise.all([updatePanel(), loadTimeline()]);
    }
    document.body.dataset.shown = address();
  } finally {
    updating = false;
  }
}

function redraw() {
  sketchTimeline();
  update();
}

function showState() {
  document.documentElement.style.colorScheme = get("theme") || (systemIsDark.matches ? "dark" : "light");
  for (const tab of tabs) tab.classList.toggle("on", tab.dataset.tab === (get("tab") || "topdown"));
  [byId("search").value, byId("colour").value] = [get("search"), get("colour")];
  byId("clear").hidden = !Object.keys(cleared).some(get);
  hideTip();
  redraw();
}

/** @param {string} side */
function showSide(side) {
  if (!overview.hasSides || side === get("side")) return;
  // Times, threads and functions are numbered differently in each recording.
  set({ ...cleared, search: get("search"), side, event: overview.comparison?.event || "", open: "", function: "" });
}

/** @param {HTMLElement} tab */
function showTab(tab) {
  byId("flame").scrollTop = 0;
  set({ tab: tab.dataset.tab ?? "", path: "" });
}

const cleared = { from: "", to: "", threads: "", path: "", search: "", view: "" };
const switchTheme = () => set({ theme: isDark() ? "light" : "dark" });

/** @type {Record<string, () => void>} */
const keys = {
  w: () => move(0.7, 0), s: () => move(1 / 0.7, 0), a: () => move(1, -0.15), d: () => move(1, 0.15),
  z: () => set({ view: get("to") && `${get("from")}_${get("to")}` }), t: switchTheme, b: () => showSide(get("side") ? "" : "before"),
  escape: () => set(cleared), "/": () => byId("search").focus(),
  ...Object.fromEntries(tabs.map((tab, i) => [i + 1, () => showTab(tab)])),
};

for (const tab of tabs) tab.onclick = () => showTab(tab);
byId("event").onchange = () => set({ event: byId("event").value, threads: "", open: "", path: "" });
byId("colour").onchange = () => set({ colour: byId("colour").value });
byId("search").oninput = () => set({ search: byId("search").value }, true);
byId("search").onkeydown = (e) => {
  e.stopPropagation();
  if (e.key === "Escape") set({ search: "" });
  if (e.key === "Escape" || e.key === "Enter") byId("search").blur();
};
[byId("before").onclick, byId("after").onclick] = [() => showSide("before"), () => showSide("")];
[byId("clear").onclick, byId("theme").onclick] = [keys.escape, switchTheme];
document.onkeydown = (e) => {
  const act = keys[e.key.toLowerCase()];
  if (!overview || !act || e.ctrlKey || e.metaKey || e.altKey) return;
  e.preventDefault();
  act();
};
byId("timeline").onscroll = redraw;
for (const scroller of growing) scroller.onscroll = update;
new ResizeObserver(redraw).observe(byId("panel"));
systemIsDark.onchange = showState;
addEventListener("statechange", showState);
showState();
followProgress((previous) => {
  showSummary();
  if (previous === progress.stage) return;
  if (previous === "naming") set({ path: "", function: "" }); // functions are numbered anew; all else in the address still holds
  update();
});
