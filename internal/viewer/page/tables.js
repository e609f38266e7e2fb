// The table of functions with the details of one, and the tables of quality.
import { byId, element } from "./dom.js";
import { percent } from "./format.js";
import { asker } from "./server.js";
import { get, selection, set, showFunction } from "./state.js";

/** @typedef {{id: number, name: string, module: string, self: number, total: number}} Row */
/** @typedef {{path: string, caveat: string, lines: {line: number, self: number, total: number, text: string}[]}} Listing */
/** @typedef {{rows: Row[], total: number}} Functions */
/** @typedef {{function: Row, callers: Row[], callees: Row[], files: Listing[], total: number} | null} Details */

const [askFunctions, askFunction] = [asker("functions"), asker("function")];
/** @type {{list?: Functions, details?: Details}} making rows is slow, so it is done only for a new answer */
const painted = {};

/** @param {number} weight @param {number} whole */
function share(weight, whole) {
  const cell = element("td", "number share", weight ? percent(weight, whole) : "");
  cell.style.setProperty("--share", `${(100 * weight) / (whole || 1)}%`);
  return cell;
}

/** @param {Row} row @param {...HTMLElement} numbers */
function linked(row, ...numbers) {
  const line = element("tr", "link", ...numbers, element("td", "name", row.name), element("td", "module dim", row.module));
  [line.title, line.dataset.id] = [`${row.name}\n${row.module}`, String(row.id)];
  line.onclick = () => showFunction(row.id);
  return line;
}

/** @param {Listing} file @param {number} whole */
function listing({ lines }, whole) {
  const head = element("tr", "", ...["Self", "Total", "Line"].map((text) => element("th", "number", text)), element("th", "name"));
  const rows = lines.map((l, i) =>
    element("tr", i && lines[i - 1].line < l.line - 1 ? "jump" : "", share(l.self, whole), share(l.total, whole), element("td", "number dim", String(l.line)), element("td", "name code", l.text)));
  return element("table", "", head, ...rows);
}

/** @param {NonNullable<Details>} found */
function details(found) {
  const calls = (/** @type {string} */ heading, /** @type {Row[]} */ rows) =>
    rows.length ? [element("h3", "dim", heading), element("table", "calls", ...rows.map((row) => linked(row, share(row.total, found.total))))] : [];
  const sources = found.files.flatMap((file) => [
    element("h3", "dim", file.path),
    file.caveat && element("p", "caveat", file.caveat),
    listing(file, found.total),
  ]);
  const { name, module, self, total } = found.function;
  const costs = [module, `self ${percent(self, found.total)}`, `total ${percent(total, found.total)}`].filter(Boolean).join(" · ");
  return [element("h3", "", name), element("p", "dim", costs), ...calls("Called by", found.callers), ...calls("Calls", found.callees), ...sources];
}

/** @param {Functions} functions */
function list({ rows, total }) {
  const [bySelf, byTotal] = [element("th", "number", get("sort") ? "Self" : "Self ▾"), element("th", "number", get("sort") ? "Total ▾" : "Total")];
  bySelf.onclick = () => set({ sort: "" });
  byTotal.onclick = () => set({ sort: "total" });
  const head = element("tr", "link", bySelf, byTotal, element("th", "name", "Function"), element("th", "module", "Module"));
  return element("table", "", head, ...rows.map((row) => linked(row, share(row.self, total), share(row.total, total))));
}

/** @type {import("./main.js").Panel} */
export async function loadFunctions() {
  const [chosen, rowHeight, step] = [get("function"), 21, 32];
  const bottom = Math.ceil((byId("list").scrollTop + innerHeight) / rowHeight / step) * step; // scrolling asks for more
  /** @type {[Functions, Details]} */
  const [functions, found] = await Promise.all([
    askFunctions({ ...selection(), search: get("search"), sort: get("sort"), bottom }),
    chosen ? askFunction({ ...selection(), item: chosen }) : null,
  ]);
  const paint = () => {
    if (functions !== painted.list) byId("list").replaceChildren(list(functions));
    for (const row of byId("list").querySelectorAll("tr")) row.classList.toggle("on", row.dataset.id === chosen);
    if (found?.function.id !== painted.details?.function.id) byId("details").scrollTop = 0;
    const hint = chosen ? "The selection has no samples of this function." : "Choose a function to see its callers, callees and source lines.";
    if (!found || found !== painted.details) byId("details").replaceChildren(...(found ? details(found) : [element("p", "dim", hint)]));
    [painted.list, painted.details] = [functions, found];
  };
  return { element: byId("functions"), total: functions.total, note: functions.rows.length ? "" : "No functions here. Esc clears the search and the selection.", paint };
}

/** @type {import("./main.js").Panel} */
export async function loadQuality({ completeness, findings, modules }) {
  const table = (/** @type {string[]} */ head, /** @type {string[][]} */ rows) =>
    element("table", "prose", element("tr", "", ...head.map((text) => element("th", "", text))), ...rows.map((row) => element("tr", "", ...row.map((text) => element("td", "", text)))));
  const paint = () => byId("quality").replaceChildren(
    element("h3", "", completeness),
    findings.length ? table(["Finding", "Remedy"], findings.map((f) => [f.cause, f.remedy])) : element("p", "dim", "Nothing is amiss."),
    element("h3", "", "Modules"),
    table(["Path", "Status", "Reason", "Remedy"], modules.map((m) => [m.path, m.status, m.reason, m.remedy])),
  );
  return { element: byId("quality"), paint };
}
