// The state lives in the URL's fragment, so that Back works and a view can be reopened.

/** @typedef {Record<string, string | number>} Values */

/** @param {string} key */
export const get = (key) => new URLSearchParams(location.hash.slice(1)).get(key) ?? "";

/** @param {string} key */
export const getList = (key) => get(key).split(".").filter(Boolean).map(Number);

let lastGesture = 0;

/**
 * @param {Values} changes an empty value removes its key
 * @param {boolean} [continuous] for the steps of a gesture, which share one entry in the history
 */
export function set(changes, continuous) {
  const values = new URLSearchParams(location.hash.slice(1));
  for (const [key, value] of Object.entries(changes)) {
    if (value === "") values.delete(key);
    else values.set(key, String(value));
  }
  history[continuous && Date.now() - lastGesture < 700 ? "replaceState" : "pushState"](null, "", `#${values}`);
  lastGesture = continuous ? Date.now() : 0;
  dispatchEvent(new Event("popstate"));
}

/** @param {string} question @param {Values} values @returns {Promise<any>} */
export async function ask(question, values) {
  const query = new URLSearchParams(Object.entries({ side: get("side"), event: get("event"), search: get("search"), ...values }).map(([key, value]) => [key, String(value)]));
  return (await fetch(`api/${question}?${query}`)).json();
}

/** @returns {Values} the time and threads that are selected */
export const selection = () => ({ from: get("from"), to: get("to"), threads: get("threads") });

/**
 * Calls that come while work is under way become one more run after it.
 * @param {() => Promise<void>} work
 */
export function coalesced(work) {
  let [running, again] = [false, false];
  return async () => {
    again = true;
    if (running) return;
    try {
      for (running = true; again; ) {
        again = false;
        await work();
      }
    } finally {
      running = false;
    }
  };
}
