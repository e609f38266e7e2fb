// The side panel, which shows the chosen function beside any tab.
import { describePair, shownRuns, trendOf, verdictText } from "./change.js";
import { activeRow, connectArrows, costCell, fill } from "./costrows.js";
import { byId, element } from "./dom.js";
import { isExported } from "./exported.js";
import { amount, clamp, percent } from "./format.js";
import { forgetLine, paintInstructions, paintSource, revealMarked } from "./listings.js";
import { openMenu } from "./menu.js";
import { asker } from "./server.js";
import { get, selection, set, showFunction } from "./state.js";

/** @typedef {import("./server.js").Overview} Overview */
/** @typedef {import("./costrows.js").Scale} Scale */
/** @typedef {import("./listings.js").Code} Code */
/** @typedef {import("./menu.js").Place & {total: number}} Call */
/**
 * @typedef {object} Details
 * @property {Call & {self: number}} function
 * @property {Call[]} callers
 * @property {Call[]} callees
 * @property {import("./listings.js").Listing[]} files
 * @property {import("./change.js").Change | null} [change]
 * @property {number} total
 */

const side = /** @type {HTMLElement} */ (byId("side"));
const askFunction = asker("function");
const askInstructions = asker("instructions");
/** @type {{details?: Details | null, code?: Code | null}} making rows is slow, so only a new answer is painted */
let painted = {};

/** @param {Overview} overview @param {string} label @param {import("./change.js").Pair} pair */
function changeLine(overview, label, pair) {
  const figures = `${describePair(overview, pair)}, ${verdictText(pair.verdict)}`;
  const line = element("p", "", `${label} per run: `, element("span", trendOf(pair), figures));
  line.title = "In the whole recordings, whatever is selected";
  return line;
}

/** @param {string[]} modules */
function namesakesLine(modules) {
  const line = element("p", "dim", `Compared as one, the functions of this name in ${modules.length} modules:`);
  line.title = modules.join("\n");
  return line;
}

/** @param {Overview} overview @param {Details} details */
function factLines(overview, { function: chosen, total: whole, change }) {
  /** @param {number} weight */
  function cost(weight) {
    if (!weight) return ["none"];
    return [element("b", "", amount(overview, weight)), element("span", "dim", ` ${percent(weight, whole)}`)];
  }
  const origin = [chosen.module, chosen.file.split(/[/\\]/).at(-1)].filter(Boolean).join(" · ");
  const runs = shownRuns(overview);
  const scope = runs > 1 ? `Sum of ${runs} runs: ` : "";
  const costs = [scope, "Total ", ...cost(chosen.total), " · Self ", ...cost(chosen.self)];
  const summary = chosen.total ? costs : ["The selection has no samples of this function."];
  const lines = [element("p", "", ...summary, element("span", "dim", origin && ` · ${origin}`))];
  if (change?.modules) lines.push(namesakesLine(change.modules));
  if (change) lines.push(changeLine(overview, "Total", change.total));
  if (change?.self.before || change?.self.after) lines.push(changeLine(overview, "Self", change.self));
  return lines;
}

/** @param {string} id @param {Scale} scale @param {Call[]} calls */
function paintCalls(id, scale, calls) {
  const rows = calls.map((call) => {
    const name = element("td", "name", call.short);
    name.title = `${call.name}\n${call.module}`;
    return activeRow([costCell(scale, call.total), name], call, () => showFunction(call.id));
  });
  fill(byId(id), [rows.length ? element("table", "", ...rows) : element("p", "dim", "Nothing")]);
  byId(id).scrollTop = 0;
}

/** @param {Scale} scale @param {Details} details */
function paintFunction(scale, details) {
  const chosen = details.function;
  const title = byId("side-title");
  title.textContent = chosen.short;
  title.title = chosen.name;
  title.oncontextmenu = (e) => openMenu(e, chosen);
  byId("facts").replaceChildren(...factLines(scale.overview, details));
  paintCalls("callers", scale, details.callers);
  paintCalls("callees", scale, details.callees);
  paintSource(scale, chosen, details.files);
}

function paintAbsent() {
  byId("side-title").textContent = "Not in this recording";
  byId("side-title").title = "";
  byId("side-title").oncontextmenu = null;
  byId("facts").replaceChildren(element("p", "dim", "This recording has no samples of the chosen function."));
}

/** Without source lines the instructions are open at first, and their notes say why there are none. */
function wantsInstructions(/** @type {Details} */ details) {
  return get("code") ? get("code") === "on" : details.files.length === 0;
}

/** @param {string} name of a section @param {boolean} isOpen */
function unfold(name, isOpen) {
  byId(`${name}-section`).classList.toggle("folded", !isOpen);
  byId(`${name}-fold`).ariaExpanded = String(isOpen);
}

const isOpen = (/** @type {string} */ name) => byId(`${name}-fold`).ariaExpanded === "true";

/** @param {Overview} overview @param {Details} details @param {Code | null | undefined} code undefined if folded */
function paint(overview, details, code) {
  const scale = { overview, whole: details.total, full: details.function.total };
  if (details.function.id !== painted.details?.function.id) forgetLine();
  if (details !== painted.details) paintFunction(scale, details);
  if (code !== undefined) paintInstructions(scale, details.function, code);
  byId("source-section").hidden = details.files.length === 0;
  unfold("instructions", code !== undefined);
  revealMarked();
}

/** Opens or closes the panel. This comes before any drawing, as it changes the room that the tabs have. */
export function placeDetails() {
  side.hidden = !get("function");
  if (side.hidden) painted = {};
}

/** @param {Overview} overview */
export async function updateDetails(overview) {
  if (!get("function")) return;
  const question = { ...selection(), function: get("function") };
  /** @type {Details | null} */
  const details = await askFunction(question);
  const hasSamples = Boolean(details?.function.total);
  /** @type {Code | null | undefined} */
  const code = details && hasSamples && wantsInstructions(details) ? await askInstructions(question) : undefined;
  if (side.hidden || (details === painted.details && code === painted.code)) return;
  byId("details").hidden = !hasSamples;
  if (details) paint(overview, details, code);
  else paintAbsent();
  painted = { details, code };
}

/** @param {number} width in pixels */
function resize(width) {
  const share = clamp((100 * width) / innerWidth, 25, 80);
  side.style.setProperty("--width", `${share}%`);
  byId("side-edge").ariaValueNow = share.toFixed(0);
}

function connectEdge() {
  const edge = byId("side-edge");
  edge.onpointerdown = (e) => edge.setPointerCapture(e.pointerId);
  edge.onpointermove = (e) => {
    if (edge.hasPointerCapture(e.pointerId)) resize(innerWidth - e.clientX);
  };
  edge.onkeydown = (e) => {
    const step = { ArrowLeft: 40, ArrowRight: -40 }[e.key];
    if (step) resize(side.offsetWidth + step);
  };
}

// A file has no instructions, and uses their section only to say why there are no lines.
if (isExported) byId("instructions-fold").replaceChildren(element("span", "", "Source"));
connectEdge();
new ResizeObserver(revealMarked).observe(byId("details"));
for (const id of ["callers", "callees", "source", "instructions"]) connectArrows(byId(id));
for (const name of ["calls", "source"]) {
  byId(`${name}-fold`).onclick = () => {
    unfold(name, !isOpen(name));
    revealMarked();
  };
}
byId("instructions-fold").onclick = () => set({ code: isOpen("instructions") ? "off" : "on" });
byId("side-close").onclick = () => set({ function: "" });
