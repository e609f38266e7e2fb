// The table of functions: their costs in the selection or, in a comparison, how those changed.
import { costCell, fitFigures, markChosen, nameCell, originCells, placeHeadings, withUnit } from "./cells.js";
import { ratioText, trendOf, verdictText } from "./change.js";
import { byId, element } from "./dom.js";
import { figure } from "./format.js";
import { Grid } from "./grid.js";
import { openMenu } from "./menu.js";
import { asker } from "./server.js";
import { get, selection, set, showFunction } from "./state.js";

/** @typedef {import("./server.js").Overview} Overview */
/** @typedef {import("./menu.js").Place} Place */
/** @typedef {Place & {self: number, total: number}} Row */
/** @typedef {Place & {cost: import("./change.js").Pair}} ChangeRow */
/**
 * A form of the table.
 * @typedef {object} Form
 * @property {(values: import("./state.js").Values) => Promise<any>} ask
 * @property {(overview: Overview) => HTMLElement[]} headings of the figures
 * @property {(overview: Overview, row: any, whole: number) => HTMLElement[]} figures
 */

const askFunctions = asker("functions");
const askChanges = asker("changes");
const formButtons = [...byId("forms").querySelectorAll("button")];
let listedSubject = "";

/** @type {Grid<Place>} */
const grid = new Grid(byId("list"), {
  keys: { Enter: (row) => showFunction(row.id) },
  click: (row) => showFunction(row.id),
  menu: (row, e, at) => openMenu(e, row, at),
});

/**
 * @param {[title: string, className: string, sort: string][]} columns each with the state's value for sorting by it.
 * The one with an empty value is the default.
 */
function sortingHeadings(columns) {
  const sorted = columns.some(([, , sort]) => sort === get("sort")) ? get("sort") : "";
  return columns.map(([title, className, sort]) => {
    const button = element("button", "", title);
    button.id = `sort-${sort || "default"}`;
    button.title = `Sort by ${title}`;
    button.onclick = () => set({ sort });
    const heading = element("th", className, button);
    if (sort === sorted) heading.ariaSort = "descending";
    return heading;
  });
}

/** @type {Form} */
const costs = {
  ask: (values) => askFunctions({ ...selection(), ...values }),
  headings: (overview) =>
    sortingHeadings([
      [withUnit(overview, "Self"), "cost", ""],
      [withUnit(overview, "Total"), "cost", "total"],
    ]),
  figures: (overview, /** @type {Row} */ row, whole) => [
    costCell(overview, row.self, whole),
    costCell(overview, row.total, whole),
  ],
};

/** @param {Overview} overview @param {ChangeRow} row */
function changeCells(overview, { cost }) {
  const [before, after] = [cost.before, cost.after].map((weight) => (weight ? figure(overview, weight) : "–"));
  const difference = cost.after - cost.before;
  const sign = difference > 0 ? "+" : "−";
  const change = difference ? sign + figure(overview, Math.abs(difference)) : "0";
  const verdict = element("td", "verdict dim", cost.verdict === "noise" ? "within noise" : cost.verdict);
  verdict.title = verdictText(cost.verdict);
  return [
    element("td", "figure", before),
    element("td", "figure", after),
    element("td", `figure ${trendOf(cost)}`, change),
    element("td", `ratio ${trendOf(cost)}`, ratioText(cost)),
    verdict,
  ];
}

/** @type {Form} */
const changes = {
  ask: (values) => askChanges({ costs: get("costs"), ...values }),
  headings: () => [
    ...sortingHeadings([
      ["Before", "figure", "before"],
      ["After", "figure", "after"],
      ["Change", "figure", ""],
      ["Ratio", "ratio", "ratio"],
    ]),
    element("th", "verdict", "Verdict"),
  ],
  figures: changeCells,
};

/** @param {Overview} overview @param {Form} form @param {string} [note] */
function paintForms(overview, form, note) {
  byId("forms").hidden = !overview.comparison;
  for (const button of formButtons) button.ariaPressed = String(button.value === get("costs"));
  const basis = `${withUnit(overview, "Per run")}, in the whole recordings, whatever time or threads are selected`;
  byId("basis").textContent = note ?? (form === changes ? basis : "The selection in this recording, with all its runs");
}

/** @param {Overview} overview @param {Form} form @param {import("./grid.js").Page<Place>} table */
function paint(overview, form, table) {
  const followed = grid.rowAt(grid.cursor)?.id;
  grid.follow(table, (row) => row.id === followed);
  grid.show(table, [...form.headings(overview), ...placeHeadings()], (row) =>
    element("tr", "", ...form.figures(overview, row, table.total), nameCell(row), ...originCells(row)),
  );
  const { before = 0, after = 0 } = overview.comparison?.total ?? {};
  fitFigures(grid.table, figure(overview, Math.max(table.total, before, after)));
  markChosen(grid.drawnRows());
  paintForms(overview, form, table.note);
}

/** @type {import("./panel.js").Panel} */
export async function loadFunctions(overview) {
  const form = overview.comparison && get("costs") !== "side" ? changes : costs;
  const values = { search: get("search"), sort: get("sort") };
  const subject = [values.search, values.sort, get("costs"), get("transforms")].join();
  if (subject !== listedSubject) grid.restart(0);
  listedSubject = subject;
  const table = await grid.fetch((rows) => form.ask({ ...values, ...rows }));
  const isEmpty = !table.count && !overview.comparison; // a comparison keeps its buttons in view
  return {
    element: byId("functions"),
    total: table.total,
    note: isEmpty ? "No functions here. Esc clears the search and the selection." : "",
    paint: () => paint(overview, form, table),
  };
}

for (const button of formButtons) button.onclick = () => set({ costs: button.value, sort: "" });
