// The page's buttons, fields and keys, which show the state and change it.
import { byId, isDark, systemIsDark, tabs } from "./dom.js";
import { notify } from "./notice.js";
import { asker } from "./server.js";
import { endGesture, get, getList, set } from "./state.js";
import { switchOwnCode, undoStep } from "./trail.js";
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
  // A time or a thread of one recording has no counterpart in the other.
  const event = overview.comparison?.event || "";
  set({ ...nothingSelected, search: get("search"), path: get("path"), side, event, open: "" });
}

const askOverview = asker("overview");

/** Each event numbers the threads that have samples of it. @param {Overview | undefined} old @param {string} event */
async function showEvent(old, event) {
  /** @type {Overview} */
  const { threads, events } = await askOverview({ event });
  const numbers = new Map(threads.map(({ pid, tid }, number) => [`${pid} ${tid}`, number]));
  /** @param {string} key of a list of threads */
  const renumber = (key) =>
    getList(key).flatMap((number) => numbers.get(`${old?.threads[number]?.pid} ${old?.threads[number]?.tid}`) ?? []);
  const selected = renumber("threads");
  if (get("threads") && !selected.length) {
    notify(`The selected threads have no samples of ${events[Number(event)].name}, so all threads are shown`);
  }
  set({ event, threads: selected.join("."), open: renumber("open").join(".") });
}

/** @param {HTMLElement} tab */
function showTab(tab) {
  byId("flame").scrollTop = 0;
  set({ tab: tab.dataset.tab ?? "", path: "" });
}

const clearSelection = () => set(nothingSelected);
const switchTheme = () => set({ theme: isDark() ? "light" : "dark" });
const zoomToSelection = () => set({ view: get("to") ? `${get("from")}_${get("to")}` : "" });

/** While the side panel is open the selection stays: a search ends first, and then the panel closes. */
function dismiss() {
  if (!get("function")) clearSelection();
  else if (get("search")) set({ search: "" });
  else set({ function: "" });
}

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
  o: switchOwnCode,
  u: undoStep,
  escape: dismiss,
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
  byId("event").onchange = () => showEvent(currentOverview(), byId("event").value);
  byId("colour").onchange = () => set({ colour: byId("colour").value });
  byId("search").oninput = () => set({ search: byId("search").value }, { continuous: true });
  byId("search").onblur = endGesture;
  byId("search").onkeydown = onSearchKey;
  byId("before").onclick = () => showSide(currentOverview(), "before");
  byId("after").onclick = () => showSide(currentOverview(), "");
  byId("clear").onclick = clearSelection;
  byId("theme").onclick = switchTheme;
  document.onkeydown = (e) => onKey(e, currentOverview());
}
