// The tables of findings and of modules.
import { byId, element } from "./dom.js";

/** @typedef {{status: string, reason: string, remedy: string, paths: string[]}} ModuleGroup those that fared alike */
/** @typedef {(Node | string)[]} Cells */

/** @type {import("./server.js").Overview | undefined} painting it again would close the lists that are open */
let painted;

/** @param {"th" | "td"} tag @param {Cells} cells */
const rowOf = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));

/** @param {string[]} headings @param {Cells[]} rows */
function textTable(headings, rows) {
  return element("table", "prose", rowOf("th", headings), ...rows.map((row) => rowOf("td", row)));
}

/** Several modules fold into one line. @param {string[]} paths the most important first */
function moduleList(paths) {
  if (paths.length === 1) return paths[0];
  const named = 3;
  const names = paths.slice(0, named).map((path) => path.split(/[/\\]/).at(-1));
  const rest = paths.length > named ? ` and ${paths.length - named} more` : "";
  const all = paths.map((path) => element("div", "dim", path));
  return element("details", "", element("summary", "", names.join(", ") + rest), ...all);
}

/** @param {import("./server.js").Overview} overview */
function paint(overview) {
  if (overview === painted) return;
  painted = overview;
  const { completeness, findings, modules, events, event } = overview;
  const findingRows = findings.map((f) => [element("span", f.trifle ? "dim" : "", f.cause), f.remedy]);
  const moduleRows = modules.map(({ paths, status, reason, remedy }) => [
    moduleList(paths),
    reason ? `${status}: ${reason}` : status,
    remedy,
  ]);
  byId("quality").replaceChildren(
    element("h3", "", events.length > 1 ? `${events[event].name}: ${completeness}` : completeness),
    findings.length ? textTable(["Finding", "Remedy"], findingRows) : element("p", "dim", "Nothing is amiss."),
    element("h3", "", "Modules"),
    textTable(["Module", "Status", "Remedy"], moduleRows),
  );
}

/** @type {import("./panel.js").Panel} */
export async function loadQuality(overview) {
  return { element: byId("quality"), paint: () => paint(overview) };
}
