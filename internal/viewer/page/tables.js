import { byId, element, isDark, percent } from "./dom.js";
import { ask, get, selection, set } from "./state.js";

/** @typedef {{id: number, name: string, module: string, self: number, total: number}} Row */
/** @typedef {{path: string, found: boolean, lines: {line: number, self: number, total: number, text: string}[]}} Listing */

/** @param {number} weight @param {number} whole */
function share(weight, whole) {
  const cell = element("td", "number", weight ? percent(weight, whole) : "");
  cell.style.background = `linear-gradient(to left, ${isDark() ? "#6ea2ff44" : "#2563eb2a"} ${percent(weight, whole)}, transparent 0)`;
  return cell;
}

/** @param {Row} row @param {...HTMLElement} numbers */
function linked(row, ...numbers) {
  const line = element("tr", get("function") === String(row.id) ? "on" : "link", ...numbers, element("td", "", row.name), element("td", "module dim", row.module));
  line.title = row.name;
  line.onclick = () => set({ function: row.id });
  return line;
}

/** @param {{function: Row, callers: Row[], callees: Row[], files: Listing[], total: number} | null} found */
function details(found) {
  if (!found) return [element("p", "dim", "Choose a function to see its callers, callees and source lines.")];
  const calls = (/** @type {string} */ heading, /** @type {Row[]} */ rows) =>
    rows.length ? [element("h3", "dim", heading), element("table", "", ...rows.map((row) => linked(row, share(row.total, found.total))))] : [];
  const sources = found.files.flatMap((file) => [
    element("h3", "dim", file.path + (file.found ? "" : " (not on this machine)")),
    element("table", "", ...file.lines.map((l) => element("tr", "", share(l.self, found.total), share(l.total, found.total), element("td", "number dim", String(l.line)), element("td", "code", l.text)))),
  ]);
  return [element("h3", "", found.function.name), ...calls("Called by", found.callers), ...calls("Calls", found.callees), ...sources];
}

export async function showFunctions() {
  /** @type {[{rows: Row[], total: number}, Parameters<typeof details>[0]]} */
  const [{ rows, total }, found] = await Promise.all([
    ask("functions", { ...selection(), item: get("sort") ? 1 : 0 }),
    get("function") ? ask("function", { ...selection(), item: get("function") }) : null,
  ]);
  const [bySelf, byTotal] = [element("th", "number", get("sort") ? "Self" : "Self ▾"), element("th", "number", get("sort") ? "Total ▾" : "Total")];
  bySelf.onclick = () => set({ sort: "" });
  byTotal.onclick = () => set({ sort: "total" });
  const head = element("tr", "link", bySelf, byTotal, element("th", "", "Function"), element("th", "module", "Module"));
  const list = element("div", "", element("table", "", head, ...rows.map((row) => linked(row, share(row.self, total), share(row.total, total)))));
  const scrolled = document.querySelector(".split > div")?.scrollTop ?? 0;
  byId("panel").replaceChildren(element("div", "split", list, element("div", "", ...details(found))));
  list.scrollTop = scrolled;
}

/** @param {import("./main.js").Overview} overview */
export function showQuality({ complete, samples, findings, modules }) {
  const table = (/** @type {string[]} */ head, /** @type {string[][]} */ rows) =>
    element("table", "prose", element("tr", "", ...head.map((text) => element("th", "", text))), ...rows.map((row) => element("tr", "", ...row.map((text) => element("td", "", text)))));
  byId("panel").replaceChildren(
    element("h3", "", `${complete} of ${samples.toLocaleString("en")} stacks are complete`),
    findings.length ? table(["Finding", "Remedy"], findings.map((f) => [f.cause, f.remedy])) : element("p", "dim", "Nothing is amiss."),
    element("h3", "", "Modules"),
    table(["Path", "Status", "Reason", "Remedy"], modules.map((m) => [m.path, m.status, m.reason, m.remedy])),
  );
}
