// Short messages that fade by themselves.
import { byId } from "./dom.js";

/** @param {string} text */
export function notify(text) {
  const millisecondsPerLetter = 60;
  const notice = byId("notice");
  notice.textContent = text;
  notice.animate({ opacity: [1, 1, 1, 1, 0] }, 1000 + text.length * millisecondsPerLetter);
}

/** @param {string} text @param {string} confirmation */
export async function copy(text, confirmation) {
  try {
    await navigator.clipboard.writeText(text);
    notify(confirmation);
  } catch {
    notify("The browser does not allow copying");
  }
}
