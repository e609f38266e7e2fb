// The source lines and the instructions of the chosen function, and the link between the two.
import { activeRow, captionRow, centre, costCell, fill, makeTabStop, rowsOf } from "./costrows.js";
import { byId, element } from "./dom.js";
import { amount } from "./format.js";
import { set } from "./state.js";

/** @typedef {import("./costrows.js").Scale} Scale */
/** @typedef {import("./menu.js").Place} Place */
/** @typedef {{line: number, self: number, total: number, text: string}} SourceLine */
/** @typedef {{path: string, caveat: string, lines: SourceLine[]}} Listing */
/**
 * @typedef {object} Instruction
 * @property {string} address
 * @property {string} text
 * @property {number} self
 * @property {number} total
 * @property {boolean} isTarget of a jump
 * @property {boolean} [followsGap]
 * @property {string} file
 * @property {number} line in the chosen function, or 0
 * @property {string} inlined the function that it is of, if that is inlined into the chosen one
 */
/**
 * The function's code within one symbol.
 * @typedef {{symbol: string, inlined: boolean, decoded: boolean, total: number, rows: Instruction[], omitted: number}}
 *   Part
 */
/** @typedef {{parts: Part[], moreParts: number, notes: string[]}} Code */

const source = byId("source");
const instructions = byId("instructions");
/** The line that is marked in both lists, as "file:line". */
let marked = "";
/** Whether the user chose it. If not, the mark stays on the hottest line as the selection changes. */
let isChosen = false;

export function forgetLine() {
  marked = "";
  isChosen = false;
}

/** @param {HTMLElement[]} rows @returns {HTMLElement | undefined} */
function hottestOf(rows) {
  const cost = (/** @type {HTMLElement} */ row) => Number(row.dataset.total);
  return rows.length ? rows.reduce((best, row) => (cost(row) > cost(best) ? row : best)) : undefined;
}

/** @param {HTMLElement} list @returns {HTMLElement | undefined} the hottest of the marked rows */
function markRows(list) {
  const rows = rowsOf(list);
  for (const row of rows) row.classList.toggle("on", marked !== "" && row.dataset.place === marked);
  return hottestOf(rows.filter((row) => row.classList.contains("on")));
}

/** @param {HTMLElement} list @param {HTMLElement | undefined} row */
function reveal(list, row) {
  makeTabStop(list, row);
  if (row) centre(list, row);
}

/** @param {string} place @param {HTMLElement} from the list in which it was chosen, which stays where it is */
function chooseLine(place, from) {
  marked = place;
  isChosen = true;
  markRows(from);
  const other = from === source ? instructions : source;
  reveal(other, markRows(other));
  if (from === source) set({ code: "on" });
}

/**
 * @param {HTMLElement} list @param {HTMLElement[]} cells @param {Place} place
 * @param {{file: string, line: number, total: number}} code
 */
function codeRow(list, cells, place, { file, line, total }) {
  const key = line ? `${file}:${line}` : "";
  const row = activeRow(cells, place, () => {
    makeTabStop(list, row);
    chooseLine(key, list);
  });
  row.dataset.place = key;
  row.dataset.total = String(total);
  return row;
}

/** @param {string} text */
const caveatOf = (text) => element("p", "caveat", text);

/** @param {Scale} scale @param {Place} place @param {Listing} listing */
function listingTable(scale, place, { path, lines }) {
  const rows = lines.map(({ line, self, total, text }, i) => {
    const number = element("td", "line dim", String(line));
    const cells = [costCell(scale, total), costCell(scale, self), number, element("td", "text", text)];
    const row = codeRow(source, cells, place, { file: path, line, total });
    row.classList.toggle("jump", i > 0 && lines[i - 1].line < line - 1);
    return row;
  });
  const caption = captionRow(path.replace(/.*[/\\]/, ""));
  caption.title = path;
  return element("table", "", caption, ...rows);
}

/** @param {Scale} scale @param {Place} place @param {Listing[]} files */
export function paintSource(scale, place, files) {
  const tables = files.map((listing) => listingTable(scale, place, listing));
  const hottest = hottestOf(tables.flatMap(rowsOf));
  if (!isChosen) marked = hottest?.dataset.place ?? "";
  // These stay in view, as a line that may be the wrong one must not be taken on trust.
  const caveats = new Set(files.map((listing) => listing.caveat).filter(Boolean));
  byId("source-notes").replaceChildren(...[...caveats].map(caveatOf));
  fill(source, tables, hottest);
  markRows(source);
}

/** @param {Scale} scale @param {Part} part */
function describePart({ overview }, { symbol, inlined, decoded, total, omitted }) {
  const what = decoded ? "Instructions" : "Sampled addresses";
  const cost = total ? amount(overview, total) : "no samples";
  const rest = omitted ? ` (${omitted.toLocaleString("en")} without samples are left out)` : "";
  return `${what} ${inlined ? "inlined into" : "of"} ${symbol}: ${cost}${rest}`;
}

/** @param {Scale} scale @param {Place} place @param {Instruction} instruction */
function instructionRow(scale, place, instruction) {
  const { address, text, self, total, line, inlined, isTarget } = instruction;
  const cells = [
    costCell(scale, total),
    costCell(scale, self),
    element("td", "line dim", line ? String(line) : ""),
    element("td", isTarget ? "address dim target" : "address dim", address),
    element("td", "text", text, inlined && element("i", "dim", `  ${inlined}`)),
  ];
  const row = codeRow(instructions, cells, place, instruction);
  row.classList.toggle("jump", Boolean(instruction.followsGap));
  return row;
}

/** @param {Scale} scale @param {Place} place @param {Code | null} code null if it cannot be had at all */
export function paintInstructions(scale, place, code) {
  const { parts = [], moreParts = 0, notes = [] } = code ?? {};
  const tables = parts.map((part) => {
    const rows = part.rows.map((instruction) => instructionRow(scale, place, instruction));
    return element("table", "", captionRow(describePart(scale, part)), ...rows);
  });
  const rest = moreParts ? element("p", "dim", `Its code in ${moreParts} cooler places is left out.`) : "";
  const reasons = parts.length || notes.length ? notes : ["There are no instructions to show for this frame."];
  byId("instructions-notes").replaceChildren(...reasons.map(caveatOf));
  fill(instructions, [...tables, rest], hottestOf(tables.flatMap(rowsOf)));
  markRows(instructions);
}

/** Scrolls both lists to the marked line, or to the hottest row if they lack it. */
export function revealMarked() {
  for (const list of [source, instructions]) reveal(list, markRows(list) ?? hottestOf(rowsOf(list)));
}
