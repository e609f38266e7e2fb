// The table of functions.
import { byId, element } from "./dom.js";
import { percent } from "./format.js";
import { asker } from "./server.js";
import { get, selection, set, showFunction } from "./state.js";

/** @typedef {{id: number, name: string, module: string, self: number, total: number}} Row */
/** @typedef {{rows: Row[], total: number}} Functions */

const askFunctions = asker("functions");
/** @type {{functions?: Functions}} making rows is slow, so only a new answer is painted */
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

/** @param {Functions} functions @param {string} chosen a function's id, or empty */
function paintList(functions, chosen) {
  const list = byId("list");
  if (functions !== painted.functions) list.replaceChildren(functionsTable(functions));
  for (const row of list.querySelectorAll("tr")) row.classList.toggle("on", row.dataset.id === chosen);
  painted.functions = functions;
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
  /** @type {Functions} */
  const functions = await askFunctions({
    ...selection(),
    search: get("search"),
    sort: get("sort"),
    bottom: rowsWanted(),
  });
  return {
    element: byId("functions"),
    total: functions.total,
    note: functions.rows.length ? "" : "No functions here. Esc clears the search and the selection.",
    paint() {
      paintList(functions, chosen);
    },
  };
}
