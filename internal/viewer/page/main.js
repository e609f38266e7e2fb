import { byId, duration } from "./dom.js";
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
 * @property {number} samples
 * @property {string} complete
 * @property {{cause: string, remedy: string}[]} findings
 * @property {{path: string, status: string, reason: string, remedy: string}[]} modules
 * @property {number[]} losses
 * @property {boolean} compared
 */

const tabs = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("[data-tab]")]);
/** @type {Overview} */
let overview;
/** @type {string | undefined} */
let loadedEvent;
let shownKey = "";

async function loadOverview() {
  const event = get("event");
  let answer = await ask("overview", {});
  for (; answer.waiting; answer = await ask("overview", {})) {
    byId("summary").textContent = answer.progress ?? "Reading…";
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  [overview, loadedEvent] = [answer, event];
  document.title = `${overview.title} – stackloom`;
  byId("title").textContent = overview.title;
  byId("summary").textContent = `${overview.samples.toLocaleString("en")} samples · ${duration(overview.duration)} · ${overview.complete} of stacks complete`;
  byId("event").replaceChildren(...overview.events.map((e, id) => new Option(e.name, String(id), false, id === overview.event)));
  tabs[3].textContent = overview.findings.length ? `Quality (${overview.findings.length})` : "Quality";
  byId("legend").textContent = [
    overview.compared && "Red grew, blue shrank", "Italic: inlined", "Striped: inferred", overview.losses.length && "Red on the ruler: lost samples",
    "Click zooms, Shift+click shows source", "W S zoom, A D pan, Z zooms to the selection, Esc clears",
  ].filter(Boolean).join("  ·  ");
  listTracks(overview);
}

const showPanel = coalesced(async () => {
  const key = location.hash.replace(/[#&](view|open)=[^&]*/g, "").replace(/^[#&]/, "") + innerWidth;
  if (key === shownKey) return;
  [shownKey, byId("status").textContent] = [key, ""];
  if (get("tab") === "functions") await showFunctions();
  else if (get("tab") === "quality") showQuality(overview);
  else await showFlame((weight) => (overview.events[overview.event].timed ? duration(weight) : weight.toLocaleString("en")));
});

const loadEvent = coalesced(async () => {
  if (loadedEvent !== get("event")) await loadOverview();
  await render();
});

async function render() {
  document.documentElement.style.colorScheme = get("theme") || (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  if (loadedEvent !== get("event")) {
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
  z: () => set({ view: get("to") && `${get("from")}_${get("to")}` }), t: switchTheme, escape: clearAll, "/": () => byId("search").focus(),
  ...Object.fromEntries(tabs.map((tab, i) => [i + 1, () => tab.click()])),
};

for (const tab of tabs) tab.onclick = () => set({ tab: tab.dataset.tab ?? "", path: "" });
byId("event").onchange = () => set({ event: byId("event").value, threads: "", open: "", path: "" });
byId("colour").onchange = () => set({ colour: byId("colour").value });
byId("search").oninput = () => set({ search: byId("search").value }, true);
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
