import { inOrder } from "./boxes.js";
import { byId, duration, percent } from "./dom.js";
import { showFlame } from "./flame.js";
import { ask, coalesced, get, set } from "./state.js";
import { showFunctions, showQuality } from "./tables.js";
import { listTracks, move, showTimeline } from "./timeline.js";

/**
 * @typedef {object} Overview
 * @property {string} title
 * @property {number} event
 * @property {{name: string, timed: boolean}[]} events
 * @property {{pid: number, tid: number, name: string, samples: number}[]} threads
 * @property {number} duration
 * @property {number} interval
 * @property {string} completeness
 * @property {{cause: string, remedy: string}[]} findings
 * @property {{path: string, status: string, reason: string, remedy: string}[]} modules
 * @property {number[]} losses
 * @property {boolean} hasSides
 * @property {boolean} provisional
 * @property {{event: number, own: number, other: number, absent: number} | null} comparison
 */

const tabs = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("[data-tab]")]);
/** @type {Overview} */
let overview;
/** @type {string | undefined} */
let loaded;
let shownKey = "";

const wanted = () => `${get("side")} ${get("event")}`;

/** @param {number} weight */
const amount = (weight) => (overview.events[overview.event].timed ? duration(weight) : weight.toLocaleString("en"));

function showComparison() {
  const { hasSides, comparison } = overview;
  byId("comparison").hidden = !hasSides;
  byId("before").classList.toggle("on", Boolean(get("side")));
  byId("after").classList.toggle("on", !get("side"));
  byId("change").textContent = "The other recording lacks this event.";
  if (!comparison) return;
  const { own, other, absent } = comparison;
  const [before, after] = inOrder(own, other);
  const unseen = get("side") ? "of the cost after is in new functions, which only After shows" : "of the cost before was in functions that are gone, which only Before shows";
  byId("change").textContent = `${amount(before)} before, ${amount(after)} after. ${absent ? `${percent(absent, other)} ${unseen}.` : ""}`;
}

/** @param {string} side */
function showSide(side) {
  if (!overview.hasSides || side === get("side")) return;
  // Times, threads and functions are numbered differently in each recording.
  set({ side, event: overview.comparison?.event || "", from: "", to: "", threads: "", open: "", path: "", view: "", function: "" });
}

const pause = () => new Promise((resolve) => setTimeout(resolve, 50));

const awaitNames = coalesced(async () => {
  for (let state; !(state = await ask("progress", {})).final; await pause()) {
    byId("summary").textContent = `${duration(overview.duration)} · Names are still loading: ${state.progress}`;
  }
  set({ path: "", function: "" }, true); // functions are numbered anew; all else in the address still holds
  location.reload();
});

async function loadOverview() {
  const asked = wanted();
  let answer = await ask("overview", {});
  for (; answer.waiting; answer = await ask("overview", {})) {
    byId("summary").textContent = answer.progress ?? "Reading…";
    await pause();
  }
  [overview, loaded] = [answer, asked];
  document.title = `${overview.title} – stackloom`;
  byId("title").textContent = overview.title;
  byId("summary").textContent = `${duration(overview.duration)} · ${overview.completeness}`;
  byId("event").replaceChildren(...overview.events.map((e, id) => new Option(e.name, String(id), false, id === overview.event)));
  tabs[3].textContent = overview.findings.length ? `Quality (${overview.findings.length})` : "Quality";
  byId("legend").textContent = [
    overview.comparison && "Red grew, blue shrank, over the whole recordings", "Italic: inlined", "Striped: inferred", overview.losses.length && "Red on the ruler: lost samples",
    "Click zooms, Shift+click shows source", "W S zoom, A D pan, Z zooms to the selection, Esc clears",
  ].filter(Boolean).join("  ·  ");
  showComparison();
  listTracks(overview);
  if (overview.provisional) awaitNames();
}

const showPanel = coalesced(async () => {
  const key = location.hash.replace(/[#&](view|open)=[^&]*/g, "").replace(/^[#&]/, "") + innerWidth;
  if (key === shownKey) return;
  [shownKey, byId("status").textContent] = [key, ""];
  if (get("tab") === "functions") await showFunctions();
  else if (get("tab") === "quality") showQuality(overview);
  else await showFlame(amount);
});

const loadEvent = coalesced(async () => {
  if (loaded !== wanted()) await loadOverview();
  await render();
});

async function render() {
  document.documentElement.style.colorScheme = get("theme") || (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  if (loaded !== wanted()) {
    loadEvent();
    return;
  }
  for (const tab of tabs) tab.classList.toggle("on", tab.dataset.tab === (get("tab") || "topdown"));
  [byId("search").value, byId("colour").value] = [get("search"), get("colour")];
  byId("clear").hidden = !["to", "threads", "path", "search", "view"].some(get);
  await Promise.all([showTimeline(), showPanel()]);
  document.body.dataset.shown = location.hash;
}

const clearAll = () => set({ from: "", to: "", threads: "", path: "", search: "", view: "" });
const switchTheme = () => set({ theme: document.documentElement.style.colorScheme === "dark" ? "light" : "dark" });

/** @type {Record<string, () => void>} */
const keys = {
  w: () => move(0.7, 0), s: () => move(1 / 0.7, 0), a: () => move(1, -0.15), d: () => move(1, 0.15),
  z: () => set({ view: get("to") && `${get("from")}_${get("to")}` }), t: switchTheme, b: () => showSide(get("side") ? "" : "before"),
  escape: clearAll, "/": () => byId("search").focus(),
  ...Object.fromEntries(tabs.map((tab, i) => [i + 1, () => tab.click()])),
};

for (const tab of tabs) tab.onclick = () => set({ tab: tab.dataset.tab ?? "", path: "" });
byId("event").onchange = () => set({ event: byId("event").value, threads: "", open: "", path: "" });
byId("colour").onchange = () => set({ colour: byId("colour").value });
byId("search").oninput = () => set({ search: byId("search").value }, true);
[byId("before").onclick, byId("after").onclick] = [() => showSide("before"), () => showSide("")];
[byId("clear").onclick, byId("theme").onclick] = [clearAll, switchTheme];
document.onkeydown = (e) => {
  const act = keys[e.key.toLowerCase()];
  if (!overview || !act || e.ctrlKey || e.metaKey || e.altKey || (e.target === byId("search") && e.key !== "Escape")) return;
  e.preventDefault();
  byId("search").blur();
  act();
};
addEventListener("unhandledrejection", () => (byId("summary").textContent = "stackloom has stopped: see its terminal"));
addEventListener("popstate", render);
addEventListener("resize", render);
render();
