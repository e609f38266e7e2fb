// The tables of findings and of modules.
import { byId, element } from "./dom.js";

/** @param {"th" | "td"} tag @param {string[]} texts */
const textRow = (tag, texts) => element("tr", "", ...texts.map((text) => element(tag, "", text)));

/** @param {string[]} headings @param {string[][]} rows */
function textTable(headings, rows) {
  return element("table", "prose", textRow("th", headings), ...rows.map((row) => textRow("td", row)));
}

/** @param {import("./server.js").Overview} overview */
function paint({ completeness, findings, modules }) {
  const findingRows = findings.map((f) => [f.cause, f.remedy]);
  const moduleRows = modules.map((m) => [m.path, m.status, m.reason, m.remedy]);
  byId("quality").replaceChildren(
    element("h3", "", completeness),
    findings.length ? textTable(["Finding", "Remedy"], findingRows) : element("p", "dim", "Nothing is amiss."),
    element("h3", "", "Modules"),
    textTable(["Path", "Status", "Reason", "Remedy"], moduleRows),
  );
}

/** @type {import("./panel.js").Panel} */
export async function loadQuality(overview) {
  return { element: byId("quality"), paint: () => paint(overview) };
}
