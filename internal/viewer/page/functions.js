// The table of functions, and the details of one.
import { byId, element } from "./dom.js";
import { percent } from "./format.js";
import { asker } from "./server.js";
import { get, selection, set, showFunction } from "./state.js";

/** @typedef {{id: number, name: string, module: string, self: number, total: number}} Row */
/** @typedef {{line: number, self: number, total: number, text: string}} SourceLine */
/** @typedef {{path: string, caveat: string, lines: SourceLine[]}} Listing */
/** @typedef {{rows: Row[], total: number}} Functions */
/** @typedef {{function: Row, callers: Row[], callees: Row[], files: Listing[], total: number}} Details */

const askFunctions = asker("functions");
const askFunction = asker("function");
/** @type {{functions?: Functions, details?: Details | null}} making rows is slow, so only a new answer is painted */
const painted = {};

/** @param {number} weight @param {number} whole */
function shareCell(weight, whole) {
  const cell = element("td", "number share", weight ? percent(weight, whole) : "");
  cell.style.setProperty("--share", `${(100 * weight) / (whole || 1)}%`);
  return cell;
}

/** @param {Row} row @param {...HTMLElement} numbers */
function functionRow({ id, name, module }, ...numbers) {
  const row = element("tr", "link", ...numbers, element("td", "name", name), element("td", "module dim", module));
  row.title = `${name}\n${module}`;
  row.dataset.id = String(id);
  row.onclick = () => showFunction(id);
  return row;
}

/** @param {string} title @param {string} sort the state's value for sorting by this column */
function sortingHeading(title, sort) {
  const isSorted = Boolean(get("sort")) === Boolean(sort);
  const heading = element("th", "number", isSorted ? `${title} ▾` : title);
  heading.onclick = () => set({ sort });
  return heading;
}

/** @param {Functions} functions */
function functionsTable({ rows, total }) {
  const head = element(
    "tr",
    "link",
    sortingHeading("Self", ""),
    sortingHeading("Total", "total"),
    element("th", "name", "Function"),
    element("th", "module", "Module"),
  );
  const body = rows.map((row) => functionRow(row, shareCell(row.self, total), shareCell(row.total, total)));
  return element("table", "", head, ...body);
}

/** @param {string} heading @param {Row[]} calls @param {number} whole */
function callsSection(heading, calls, whole) {
  if (!calls.length) return [];
  const rows = calls.map((call) => functionRow(call, shareCell(call.total, whole)));
  return [element("h3", "dim", heading), element("table", "calls", ...rows)];
}

/** @param {Listing} listing @param {number} whole */
function sourceSection({ path, caveat, lines }, whole) {
  const numberHeadings = ["Self", "Total", "Line"].map((text) => element("th", "number", text));
  const head = element("tr", "", ...numberHeadings, element("th", "name"));
  const rows = lines.map(({ line, self, total, text }, i) => {
    const followsGap = i > 0 && lines[i - 1].line < line - 1;
    return element(
      "tr",
      followsGap ? "jump" : "",
      shareCell(self, whole),
      shareCell(total, whole),
      element("td", "number dim", String(line)),
      element("td", "name code", text),
    );
  });
  return [element("h3", "dim", path), caveat && element("p", "caveat", caveat), element("table", "", head, ...rows)];
}

/** @param {Details} details */
function detailsSections(details) {
  const { name, module, self, total } = details.function;
  const whole = details.total;
  const facts = [module, `self ${percent(self, whole)}`, `total ${percent(total, whole)}`];
  return [
    element("h3", "", name),
    element("p", "dim", facts.filter(Boolean).join(" · ")),
    ...callsSection("Called by", details.callers, whole),
    ...callsSection("Calls", details.callees, whole),
    ...details.files.flatMap((listing) => sourceSection(listing, whole)),
  ];
}

/** @param {Functions} functions @param {string} chosen a function's id, or empty */
function paintList(functions, chosen) {
  const list = byId("list");
  if (functions !== painted.functions) list.replaceChildren(functionsTable(functions));
  for (const row of list.querySelectorAll("tr")) row.classList.toggle("on", row.dataset.id === chosen);
  painted.functions = functions;
}

/** @param {Details | null} details @param {string} chosen */
function paintDetails(details, chosen) {
  const pane = byId("details");
  if (details?.function.id !== painted.details?.function.id) pane.scrollTop = 0;
  if (!details) {
    const hint = chosen
      ? "The selection has no samples of this function."
      : "Choose a function to see its callers, callees and source lines.";
    pane.replaceChildren(element("p", "dim", hint));
  } else if (details !== painted.details) {
    pane.replaceChildren(...detailsSections(details));
  }
  painted.details = details;
}

/** Rows are asked for in steps, so that most scrolling needs no request. */
function rowsWanted() {
  const rowHeight = 21;
  const rowsPerStep = 32;
  const rows = (byId("list").scrollTop + innerHeight) / rowHeight;
  return Math.ceil(rows / rowsPerStep) * rowsPerStep;
}

/** @type {import("./panel.js").Panel} */
export async function loadFunctions() {
  const chosen = get("function");
  /** @type {[Functions, Details | null]} */
  const [functions, details] = await Promise.all([
    askFunctions({ ...selection(), search: get("search"), sort: get("sort"), bottom: rowsWanted() }),
    chosen ? askFunction({ ...selection(), item: chosen }) : null,
  ]);
  return {
    element: byId("functions"),
    total: functions.total,
    note: functions.rows.length ? "" : "No functions here. Esc clears the search and the selection.",
    paint() {
      paintList(functions, chosen);
      paintDetails(details, chosen);
    },
  };
}
