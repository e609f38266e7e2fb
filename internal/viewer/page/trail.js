// The transforms that the user chose, listed in the order of choosing.
import { byId, element } from "./dom.js";
import { isExported } from "./exported.js";
import { copy } from "./notice.js";
import { asker } from "./server.js";
import { get, selection, set } from "./state.js";

/**
 * @typedef {object} Crumb one transform
 * @property {string} step as in the address; empty if it is from the command line
 * @property {string} action the name of its flag
 * @property {string} pattern if it is from the command line
 * @property {import("./menu.js").Place | null} function
 * @property {boolean} replaced by a later focus
 */
/** @typedef {{crumbs: Crumb[], command: string, leftOut: string, warning: string}} Trail */

/** @type {Record<string, string>} by action */
const labels = {
  focus: "Focus",
  collapse: "Collapse",
  ignore: "Drop",
  "collapse-recursion": "Recursion collapsed",
  own: "Only own code",
};
const askTrail = asker("trail");
/** @type {Trail | undefined} */
let shown;

/** @returns {string[]} each is an action, and for some an underscore and a function's id */
const steps = () => get("transforms").split(".").filter(Boolean);

/** @param {string[]} list */
const setSteps = (list) => set({ transforms: list.join("."), path: "" });

/** @param {string} step @returns {boolean} whether it is in force */
export const hasStep = (step) => Boolean(shown?.crumbs.some((c) => !c.replaced && (c.step || c.action) === step));

/** @param {string} step */
const without = (step) => steps().filter((other) => other !== step);

/** @param {string} step */
export const addStep = (step) => setSteps([...without(step), step]);

const askAhead = asker("trail");

/** Lets the server work on a step that is likely to be chosen next. @param {string} step */
export const prepareStep = (step) => askAhead({ transforms: [...without(step), step].join(".") });

export function undoStep() {
  if (steps().length) setSteps(steps().slice(0, -1));
}

export function switchOwnCode() {
  if (steps().includes("own")) setSteps(without("own"));
  else if (!hasStep("own")) addStep("own");
}

/** @param {Crumb} crumb */
function crumbElement({ step, action, pattern, function: place, replaced }) {
  const subject = place?.short ?? pattern;
  const made = element("li", replaced ? "replaced" : "", element("span", subject ? "dim" : "", labels[action]));
  if (subject) made.append(element("b", "", subject));
  const notes = [place?.name, !step && "From the command line", replaced && "Replaced by the later focus"];
  made.title = notes.filter(Boolean).join("\n");
  if (!step) return made;
  const remove = element("button", "", "×");
  remove.ariaLabel = `Remove: ${labels[action]} ${subject}`;
  remove.onclick = () => setSteps(without(step));
  made.append(remove);
  return made;
}

export async function updateTrail() {
  /** @type {Trail} */
  const trail = await askTrail(selection());
  if (trail === shown) return;
  shown = trail;
  byId("trail").hidden = !trail.crumbs.length;
  byId("crumbs").replaceChildren(...trail.crumbs.map(crumbElement));
  byId("doubt").textContent = trail.warning && `Note: ${trail.warning}.`;
  byId("undo").disabled = !steps().length;
  byId("command").hidden = !trail.crumbs.length && !Object.values(selection()).some(Boolean);
  byId("command").title = trail.command;
  byId("own").checked = hasStep("own");
  byId("own").disabled = hasStep("own") && !steps().includes("own");
}

function copyCommand() {
  if (shown) copy(shown.command, shown.leftOut ? `Copied the command, without ${shown.leftOut}` : "Copied the command");
}

byId("undo").onclick = undoStep;
byId("ownswitch").hidden = isExported;
byId("own").onchange = switchOwnCode;
byId("command").onclick = copyCommand;
