// The side panel, which shows the chosen function beside any tab.
import { byId, element } from "./dom.js";
import { percent } from "./format.js";
import { asker } from "./server.js";
import { get, selection, showFunction } from "./state.js";

/** @typedef {{id: number, name: string, module: string, self: number, total: number}} Row */
/** @typedef {{line: number, self: number, total: number, text: string}} SourceLine */
/** @typedef {{path: string, caveat: string, lines: SourceLine[]}} Listing */
/** @typedef {{function: Row, callers: Row[], callees: Row[], files: Listing[], total: number}} Details */

const askFunction = asker("function");
/** @type {Details | null | undefined} */
let painted;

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

/** Opens or closes the panel. This comes before any drawing, as it changes the room that the tabs have. */
export function placeDetails() {
  byId("side").hidden = !get("function");
}

export async function updateDetails() {
  const chosen = get("function");
  if (!chosen) return;
  /** @type {Details | null} */
  const details = await askFunction({ ...selection(), function: chosen });
  if (details === painted) return;
  painted = details;
  const absent = element("p", "dim", "The selection has no samples of this function.");
  byId("details").replaceChildren(...(details ? detailsSections(details) : [absent]));
}
