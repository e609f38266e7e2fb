// The state lives in the URL's fragment, so that Back works and a view can be reopened.
import { isAvailable, refuse } from "./exported.js";

/** @typedef {Record<string, string | number>} Values */

const read = () => new URLSearchParams([...new URLSearchParams(location.hash.slice(1))].filter(isAvailable));
let values = read();
let gestureTimer = 0; // ends the gesture that is under way; 0 if none is

/** @param {string} key */
export const get = (key) => values.get(key) ?? "";

/** @param {string} key */
export const getList = (key) => get(key).split(".").filter(Boolean).map(Number);

/** @param {...string} omitted keys @returns {string} the state as a fragment */
export function address(...omitted) {
  const kept = new URLSearchParams([...values].filter(([key]) => !omitted.includes(key)));
  return kept.size ? `#${kept}` : "";
}

/** @returns {Values} the time, threads and spans that are selected */
export const selection = () => ({ from: get("from"), to: get("to"), threads: get("threads"), spans: get("spans") });

/** @param {"pushState" | "replaceState"} how */
const write = (how) => history[how](null, "", location.pathname + address());

function endGesture() {
  if (gestureTimer) write("replaceState");
  clearTimeout(gestureTimer);
  gestureTimer = 0;
}

/**
 * The steps of a gesture share one entry in the history. Only the first and last are
 * written, as browsers refuse more than 10 to 20 writes a second.
 * @param {Values} changes an empty value removes its key
 * @param {{continuous?: boolean}} [how] continuous for a step of a gesture
 */
export function set(changes, { continuous } = {}) {
  if (Object.entries(changes).every(([key, value]) => get(key) === String(value))) return;
  if (!Object.entries(changes).every(isAvailable)) return refuse();
  if (!continuous) endGesture();
  for (const [key, value] of Object.entries(changes)) {
    if (value === "") values.delete(key);
    else values.set(key, String(value));
  }
  if (!gestureTimer) write("pushState");
  clearTimeout(gestureTimer);
  gestureTimer = continuous ? setTimeout(endGesture, 500) : 0;
  dispatchEvent(new Event("statechange"));
}

/** @param {number} id */
export const showFunction = (id) => set({ function: id });

addEventListener("popstate", () => {
  clearTimeout(gestureTimer);
  gestureTimer = 0;
  values = read();
  dispatchEvent(new Event("statechange"));
});
