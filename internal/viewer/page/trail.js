// The transforms that the user chose, in the order of choosing.
import { byId } from "./dom.js";
import { get, set } from "./state.js";

/** @returns {string[]} each is an action, and for some an underscore and a function's id */
const steps = () => get("transforms").split(".").filter(Boolean);

/** @param {string[]} list */
const setSteps = (list) => set({ transforms: list.join("."), path: "" });

/** @param {string} step */
export const hasStep = (step) => steps().includes(step);

/** @param {string} step */
export const addStep = (step) => setSteps([...steps(), step]);

/** @param {string} text @param {string} confirmation */
export async function copy(text, confirmation) {
  const notice = byId("notice");
  try {
    await navigator.clipboard.writeText(text);
    notice.textContent = confirmation;
  } catch {
    notice.textContent = "The browser does not allow copying";
  }
  notice.animate({ opacity: [1, 1, 1, 0] }, 2000);
}
