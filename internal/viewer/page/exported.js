// What differs when the page is a file that stackloom exported, with no server behind it.
import { byId } from "./dom.js";

export const isExported = document.getElementById("snapshot") !== null;

/** The keys of the state that only the server can answer for. */
const keysOfServer = new Set(["from", "to", "view", "open", "transforms", "spans"]);

/** @param {[key: string, value: string | number]} entry of the state */
export const isAvailable = ([key, value]) => !isExported || !keysOfServer.has(key) || value === "";

export function refuse() {
  const notice = byId("notice");
  notice.textContent = "An exported file cannot do this: open the recording with stackloom view";
  notice.animate({ opacity: [1, 1, 1, 0] }, 4000);
}
