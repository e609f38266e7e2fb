// The cells and headings that the call tree and the table of functions share.
import { element } from "./dom.js";
import { countedUnit, figure, percent } from "./format.js";
import { get } from "./state.js";

/** @typedef {import("./server.js").Overview} Overview */
/** @typedef {import("./menu.js").Place} Place */

/** Makes the columns of figures wide enough. @param {HTMLElement} table @param {string} greatest figure */
export function fitFigures(table, greatest) {
  const usualLength = 7;
  const digitWidth = 8.3; // in pixels, as the unit ch would be wider in bold cells
  table.style.setProperty("--figure", `${Math.max(usualLength, greatest.length) * digitWidth}px`);
}

/** An amount and its share. @param {Overview} overview @param {number} weight @param {number} whole */
export function costCell(overview, weight, whole) {
  if (!weight) return element("td", "cost");
  const cell = element("td", "cost", figure(overview, weight), element("span", "dim", percent(weight, whole)));
  cell.style.setProperty("--share", `${(100 * weight) / whole}%`);
  return cell;
}

/** @param {Overview} overview @param {string} title @returns {string} such as "Self (cycles)" */
export function withUnit(overview, title) {
  const unit = countedUnit(overview);
  return unit ? `${title} (${unit})` : title;
}

/** @param {Place} place */
export function nameCell(place) {
  const dot = element("span", place.own ? "dot own" : "dot");
  if (place.own) {
    dot.role = "img";
    dot.title = "Own code";
  }
  const cell = element("td", "name", dot, element("span", "label", place.short));
  cell.title = place.name;
  return cell;
}

/** The file and the module. @param {Place} place */
export function originCells({ file, module }) {
  const fileCell = element("td", "file dim", file.split(/[/\\]/).at(-1) ?? "");
  fileCell.title = file;
  const moduleCell = element("td", "module dim", module);
  moduleCell.title = module;
  return [fileCell, moduleCell];
}

export const placeHeadings = () => [
  element("th", "name", "Function"),
  element("th", "file", "File"),
  element("th", "module", "Module"),
];

/** @param {[Place, HTMLElement][]} rows */
export function markChosen(rows) {
  for (const [place, line] of rows) line.classList.toggle("on", String(place.id) === get("function"));
}
