// What keys do in the timeline's list of rows, and what the bar above it does.
import { byId } from "./dom.js";
import { clamp } from "./format.js";
import { select, toggleChart, toggleFold } from "./labels.js";
import { get, set } from "./state.js";
import { cursor, moveCursor, overview, revealSelected, scroller, tracks } from "./timeline.js";
import { threadsOf, trackHeight } from "./tracks.js";

/** @typedef {import("./tracks.js").Track} Track */

const list = byId("tracks");
const search = byId("find-track");

/** @param {Track} from @param {number} rows */
const step = (from, rows) => moveCursor(tracks[clamp(tracks.indexOf(from) + rows, 0, tracks.length - 1)]);

const pageRows = () => Math.max(Math.floor(scroller.clientHeight / trackHeight) - 2, 1);

/** @type {Record<string, (track: Track, e: KeyboardEvent) => void>} */
const keys = {
  ArrowDown: (track) => step(track, 1),
  ArrowUp: (track) => step(track, -1),
  PageDown: (track) => step(track, pageRows()),
  PageUp: (track) => step(track, -pageRows()),
  Home: (track) => step(track, -Infinity),
  End: (track) => step(track, Infinity),
  ArrowLeft(track) {
    if (track.hasChildren && !track.isFolded && !get("rows")) toggleFold(track);
    else moveCursor(track.parent ?? track);
  },
  ArrowRight(track) {
    if (track.isFolded) toggleFold(track);
    else if (track.hasChildren) step(track, 1);
  },
  Enter: (track, e) => select(overview, track, e),
  " ": (track, e) => select(overview, track, e),
  c: toggleChart,
};

/** @param {KeyboardEvent} e */
function onListKey(e) {
  const act = keys[e.key];
  const isBrowsers = e.altKey || (e.key === "c" && (e.ctrlKey || e.metaKey));
  if (!act || isBrowsers || !tracks.length) return;
  e.preventDefault();
  e.stopPropagation();
  act(cursor && tracks.includes(cursor) ? cursor : tracks[0], e);
}

/** Focus by keyboard starts at the first row in view. */
function onListFocus() {
  if (!list.matches(":focus-visible") || cursor?.label?.isConnected) return;
  moveCursor(tracks.find(({ top }) => top >= scroller.scrollTop + trackHeight));
}

/** @param {MouseEvent} e */
function onListClick({ target }) {
  const label = /** @type {Element} */ (target).closest("[role=treeitem]");
  if (label) moveCursor(tracks.find((track) => track.label === label), { scroll: false });
}

function selectFound() {
  const threads = tracks.filter((track) => track.isFound).flatMap((track) => threadsOf(overview, track));
  if (threads.length) set({ threads: [...new Set(threads)].join(".") });
}

/** @param {KeyboardEvent} e */
function onSearchKey(e) {
  e.stopPropagation();
  if (e.key === "Escape") set({ rows: "" });
  if (e.key === "Enter") selectFound();
  if (!["Escape", "Enter", "ArrowDown"].includes(e.key)) return;
  e.preventDefault();
  moveCursor(tracks.find((track) => track.isFound) ?? cursor);
  list.focus({ preventScroll: true });
}

function onSearchInput() {
  scroller.scrollTop = 0;
  set({ rows: search.value }, { continuous: true });
}

/** Folds the outermost processes that have siblings, as folding a lone ancestor would leave one row. */
function toggleAllFolds() {
  if (get("folded")) {
    set({ folded: "" });
    return;
  }
  const byDepth = Map.groupBy(tracks, (track) => track.depth);
  const canFold = (/** @type {Track} */ track) => track.hasChildren;
  const level = [...byDepth.values()].find((rows) => rows.length > 1 && rows.some(canFold)) ?? tracks.slice(0, 1);
  set({ folded: level.filter(canFold).map((track) => track.id).join(".") });
}

export function connectTrackControls() {
  list.onkeydown = onListKey;
  list.onfocus = onListFocus;
  list.onclick = onListClick;
  search.oninput = onSearchInput;
  search.onkeydown = onSearchKey;
  byId("fold-all").onclick = toggleAllFolds;
  byId("chosen-tracks").onclick = revealSelected;
  addEventListener("popstate", revealSelected);
}
