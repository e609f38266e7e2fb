import { byId, element, percent } from "./dom.js";
import { ask, get, selection, set } from "./state.js";

/** @typedef {{id: number, name: string, module: string, self: number, total: number}} Row */
/** @typedef {{path: string, caveat: string, lines: {line: number, self: number, total: number, text: string}[]}} Listing */

/** @param {number} weight @param {number} whole */
function share(weight, whole) {
  const cell = element("td", "number share", weight ? percent(weight, whole) : "");
  cell.style.setProperty("--share", `${(100 * weight) / (whole || 1)}%`);
  return cell;
}

/** @param {Row} row @param {...HTMLElement} numbers */
function linked(row, ...numbers) {
  const line = element("tr", get("function") === String(row.id) ? "on" : "link", ...numbers, element("td", "", row.name), element("td", "module dim", row.module));
  line.title = row.name;
  line.onclick = () => set({ function: row.id });
  return line;
}

/** @param {Listing} file @param {number} whole */
function listing({ lines }, whole) {
  const head = element("tr", "", ...["Self", "Total", "Line"].map((text) => element("th", "number", text)), element("th", ""));
  const rows = lines.map((l, i) =>
    element("tr", i && lines[i - 1].line < l.line - 1 ? "jump" : "", share(l.self, whole), share(l.total, whole), element("td", "number dim", String(l.line)), element("td", "code", l.text)));
  return element("table", "", head, ...rows);
}

/** @param {{function: Row, callers: Row[], callees: Row[], files: Listing[], total: number} | null} found */
function details(found) {
  if (!found) return [element("p", "dim", "Choose a function to see its callers, callees and source lines.")];
  const calls = (/** @type {string} */ heading, /** @type {Row[]} */ rows) =>
    rows.length ? [element("h3", "dim", heading), element("table", "", ...rows.map((row) => linked(row, share(row.total, found.total))))] : [];
  const sources = found.files.flatMap((file) => [
    element("h3", "dim", file.path),
    file.caveat && element("p", "caveat", file.caveat),
    listing(file, found.total),
  ]);
  const { name, module, self, total } = found.function;
  const costs = [module, `self ${percent(self, found.total)}`, `total ${percent(total, found.total)}`].filter(Boolean).join(" · ");
  return [element("h3", "", name), element("p", "dim", costs), ...calls("Called by", found.callers), ...calls("Calls", found.callees), ...sources];
}

export async function showFunctions() {
  /** @type {[{rows: Row[], omitted: number, total: number}, Parameters<typeof details>[0]]} */
  const [{ rows, omitted, total }, found] = await Promise.all([
    ask("functions", { ...selection(), item: get("sort") ? 1 : 0 }),
    get("function") ? ask("function", { ...selection(), item: get("function") }) : null,
  ]);
  const [bySelf, byTotal] = [element("th", "number", get("sort") ? "Self" : "Self ▾"), element("th", "number", get("sort") ? "Total ▾" : "Total")];
  bySelf.onclick = () => set({ sort: "" });
  byTotal.onclick = () => set({ sort: "total" });
  const head = element("tr", "link", bySelf, byTotal, element("th", "", "Function"), element("th", "module", "Module"));
  const list = element("div", "", element("table", "", head, ...rows.map((row) => linked(row, share(row.self, total), share(row.total, total)))));
  if (omitted) list.append(element("p", "dim", `Search to find the other ${omitted.toLocaleString("en")}.`));
  if (!rows.length) list.append(element("p", "dim", "No functions here. Esc clears the search and the selection."));
  const scrolled = document.querySelector(".split > div")?.scrollTop ?? 0;
  byId("panel").replaceChildren(element("div", "split", list, element("div", "", ...details(found))));
  list.scrollTop = scrolled;
}

/** @param {import("./main.js").Overview} overview */
export function showQuality({ completeness, findings, modules }) {
  const table = (/** @type {string[]} */ head, /** @type {string[][]} */ rows) =>
    element("table", "prose", element("tr", "", ...head.map((text) => element("th", "", text))), ...rows.map((row) => element("tr", "", ...row.map((text) => element("td", "", text)))));
  byId("panel").replaceChildren(
    element("h3", "", completeness),
    findings.length ? table(["Finding", "Remedy"], findings.map((f) => [f.cause, f.remedy])) : element("p", "dim", "Nothing is amiss."),
    element("h3", "", "Modules"),
    table(["Path", "Status", "Reason", "Remedy"], modules.map((m) => [m.path, m.status, m.reason, m.remedy])),
  );
}
