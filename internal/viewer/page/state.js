// The state lives in the URL's fragment, so that Back works and a view can be reopened.
import { isAvailable, refuse } from "./exported.js";

/** @typedef {Record<string, string | number>} Values */

let values = new URLSearchParams();
let gesture = ""; // the keys that the gesture under way changes
let pendingWrite = 0; // the timer that writes its last step, or 0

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
function write(how) {
  clearTimeout(pendingWrite);
  pendingWrite = 0;
  history[how](null, "", location.pathname + address());
}

/** Makes the next change a new entry in the history, even if it is like the last. */
export function endGesture() {
  if (pendingWrite) write("replaceState");
  gesture = "";
}

/**
 * A gesture is a run of continuous changes to the same keys, however slow, and has one entry in the history.
 * Its steps are written only when it rests, as browsers refuse more than 10 to 20 writes a second.
 * @param {Values} changes an empty value removes its key
 * @param {{continuous?: boolean}} [how] continuous for a step of a gesture
 */
export function set(changes, { continuous } = {}) {
  if (Object.entries(changes).every(([key, value]) => get(key) === String(value))) return;
  if (!Object.entries(changes).every(isAvailable)) return refuse();
  const keys = Object.keys(changes).join();
  const goesOn = continuous && keys === gesture;
  if (!goesOn) endGesture();
  for (const [key, value] of Object.entries(changes)) {
    if (value === "") values.delete(key);
    else values.set(key, String(value));
  }
  if (goesOn) {
    const rest = 150;
    clearTimeout(pendingWrite);
    pendingWrite = setTimeout(() => write("replaceState"), rest);
  } else {
    write("pushState");
    gesture = continuous ? keys : "";
  }
  dispatchEvent(new Event("statechange"));
}

/** @param {number} id */
export const showFunction = (id) => set({ function: id });

/** Reads the address, and takes out of it a selected time that makes no sense. */
function read() {
  values = new URLSearchParams([...new URLSearchParams(location.hash.slice(1))].filter(isAvailable));
  const [from, to] = ["from", "to"].map((key) => (get(key) ? Number(get(key)) : NaN));
  const isPeriod = from <= to && Number.isFinite(to - from);
  if (!isPeriod) {
    values.delete("from");
    values.delete("to");
  }
  gesture = "";
  write("replaceState");
}

read();
addEventListener("popstate", () => {
  read();
  dispatchEvent(new Event("statechange"));
});
