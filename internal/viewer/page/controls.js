// The page's buttons, fields and keys, which show the state and change it.
import { byId, isDark, systemIsDark, tabs } from "./dom.js";
import { get, set } from "./state.js";
import { moveView } from "./view.js";

/** @typedef {import("./server.js").Overview} Overview */

const nothingSelected = { from: "", to: "", threads: "", spans: "", path: "", search: "", view: "" };

export function showControls() {
  const systemTheme = systemIsDark.matches ? "dark" : "light";
  document.documentElement.style.colorScheme = get("theme") || systemTheme;
  const chosenTab = get("tab") || "topdown";
  for (const tab of tabs) tab.classList.toggle("on", tab.dataset.tab === chosenTab);
  byId("search").value = get("search");
  byId("colour").value = get("colour");
  byId("clear").hidden = !Object.keys(nothingSelected).some(get);
}

/** @param {Overview | undefined} overview @param {string} side "before", or empty for after */
function showSide(overview, side) {
  if (!overview?.hasSides || side === get("side")) return;
  // Times, threads and functions are numbered differently in each recording.
  const event = overview.comparison?.event || "";
  set({ ...nothingSelected, search: get("search"), side, event, open: "", function: "" });
}

/** @param {HTMLElement} tab */
function showTab(tab) {
  byId("flame").scrollTop = 0;
  set({ tab: tab.dataset.tab ?? "", path: "" });
}

const clearSelection = () => set(nothingSelected);
const switchTheme = () => set({ theme: isDark() ? "light" : "dark" });
const zoomToSelection = () => set({ view: get("to") ? `${get("from")}_${get("to")}` : "" });

const zoomFactor = 0.7;
const panShare = 0.15;

/** @type {Record<string, (overview: Overview) => void>} */
const keys = {
  w: (overview) => moveView(overview, { zoom: zoomFactor }),
  s: (overview) => moveView(overview, { zoom: 1 / zoomFactor }),
  a: (overview) => moveView(overview, { pan: -panShare }),
  d: (overview) => moveView(overview, { pan: panShare }),
  b: (overview) => showSide(overview, get("side") ? "" : "before"),
  z: zoomToSelection,
  t: switchTheme,
  escape: clearSelection,
  "/": () => byId("search").focus(),
};
for (const tab of tabs) keys[tab.title.toLowerCase()] = () => showTab(tab);

/** @param {KeyboardEvent} e @param {Overview | undefined} overview */
function onKey(e, overview) {
  const act = keys[e.key.toLowerCase()];
  if (!overview || !act || e.ctrlKey || e.metaKey || e.altKey) return;
  e.preventDefault();
  act(overview);
}

/** @param {KeyboardEvent} e */
function onSearchKey(e) {
  e.stopPropagation();
  if (e.key === "Escape") set({ search: "" });
  if (e.key === "Escape" || e.key === "Enter") byId("search").blur();
}

/** @param {() => Overview | undefined} currentOverview */
export function connectControls(currentOverview) {
  for (const tab of tabs) tab.onclick = () => showTab(tab);
  byId("event").onchange = () => set({ event: byId("event").value, threads: "", open: "", path: "" });
  byId("colour").onchange = () => set({ colour: byId("colour").value });
  byId("search").oninput = () => set({ search: byId("search").value }, { continuous: true });
  byId("search").onkeydown = onSearchKey;
  byId("before").onclick = () => showSide(currentOverview(), "before");
  byId("after").onclick = () => showSide(currentOverview(), "");
  byId("clear").onclick = clearSelection;
  byId("theme").onclick = switchTheme;
  document.onkeydown = (e) => onKey(e, currentOverview());
}
