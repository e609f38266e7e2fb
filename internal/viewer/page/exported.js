// What differs when the page is a file that stackloom exported, with no server behind it.
import { notify } from "./notice.js";

export const isExported = document.getElementById("snapshot") !== null;

/** The keys of the state that only the server can answer for. */
const keysOfServer = new Set(["from", "to", "view", "open", "transforms", "spans"]);

/** @param {[key: string, value: string | number]} entry of the state */
export const isAvailable = ([key, value]) => !isExported || !keysOfServer.has(key) || value === "";

export const refuse = () => notify("An exported file cannot do this: open the recording with stackloom view");
