// The tab of spans, and the note in the top bar of which are selected.
import { byId, element } from "./dom.js";
import { duration } from "./format.js";
import { asker } from "./server.js";
import { viewAround } from "./spanlanes.js";
import { get, set } from "./state.js";

/**
 * @typedef {object} Summary of the spans of a name
 * @property {string} name
 * @property {number} count
 * @property {number} marks
 * @property {number} total
 * @property {number} median
 * @property {number} p99
 * @property {number} longest
 */
/** @typedef {{rank: number, from: number, to: number, thread: string, tid: number}} Span */
/** @typedef {{count: number, of: number, longest: number, shortest: number}} Choice */

const askNames = asker("spannames");
const askList = asker("spanlist");
const askChoice = asker("spanchoice");
const shares = new Map([
  ["1", "Slowest"],
  ["1%", "Slowest 1%"],
  ["10%", "Slowest 10%"],
  ["100%", "All"],
]);

/** @param {number} count */
const counted = (count) => count.toLocaleString("en");

/** @returns {{which: string, name: string}} the parts of a choice such as "10%:frame" */
function chosen() {
  const [which, ...name] = get("spans").split(":");
  return { which, name: name.join(":") };
}

/** A selection of time or threads would hide some of the spans, so it ends. @param {string} choice */
const choose = (choice) => ({ spans: get("spans") === choice ? "" : choice, from: "", to: "", threads: "" });

/** @param {KeyboardEvent} e */
function onRowKey(e) {
  const row = /** @type {HTMLElement} */ (e.currentTarget);
  const neighbour = { ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling }[e.key];
  if (e.key === "Enter" || e.key === " ") row.click();
  else if (neighbour instanceof HTMLElement) neighbour.focus();
  else return;
  e.preventDefault();
}

/** @param {string} key tells it again after painting @param {() => void} act @param {HTMLElement[]} cells */
function activeRow(key, act, cells) {
  const row = element("tr", "link", ...cells);
  row.dataset.key = key;
  row.tabIndex = -1;
  row.onclick = act;
  row.onkeydown = onRowKey;
  return row;
}

/** Tab stops at one row of a table, and the arrows lead on. @param {HTMLElement[]} head @param {HTMLElement[]} rows */
function table(head, rows) {
  const stop = rows.find((row) => row.classList.contains("on")) ?? rows[0];
  if (stop) stop.tabIndex = 0;
  return element("table", "", element("tr", "", ...head), ...rows);
}

/** @param {Summary} summary @param {Summary} listed */
function nameRow(summary, listed) {
  const { name, count, marks, median, p99, longest, total } = summary;
  const markNote = marks ? `  ◆ ${counted(marks)} ${marks === 1 ? "mark" : "marks"}` : "";
  const row = activeRow(`name ${name}`, () => set({ span: name }), [
    element("td", "name", name, element("span", "dim", markNote)),
    element("td", "number", count ? counted(count) : ""),
    ...[median, p99, longest, total].map((time) => element("td", "number", count ? duration(time) : "")),
  ]);
  row.title = name;
  row.classList.toggle("on", summary === listed);
  return row;
}

/** @param {{rows: Summary[], count: number}} names @param {Summary} listed */
function namesTable({ rows, count }, listed) {
  const title = rows.length < count ? `Name (${rows.length} of ${counted(count)}: search for others)` : "Name";
  const numbers = ["Count", "Median", "99th", "Longest", "Total"].map((text) => element("th", "number", text));
  numbers[2].title = "The 99th percentile: one span in a hundred is longer";
  const body = rows.map((summary) => nameRow(summary, listed));
  return table([element("th", "name", title), ...numbers], body);
}

/** @param {Summary} listed @returns {HTMLElement[]} */
function shareButtons({ name, count }) {
  if (!count) return [element("span", "dim", "Marks have no length. The timeline shows them as ◆.")];
  const buttons = [...shares].map(([which, label]) => {
    const choice = `${which}:${name}`;
    const button = element("button", "", label);
    button.dataset.key = choice;
    button.ariaPressed = String(get("spans") === choice);
    button.onclick = () => set(choose(choice));
    return button;
  });
  return [element("span", "dim", "Select"), ...buttons];
}

/** @param {Span} span @param {Summary} listed @param {Choice | undefined} choice */
function spanRow(span, { name, longest }, choice) {
  const { rank, from, to, thread, tid } = span;
  const length = element("td", "number share", duration(to - from));
  length.style.setProperty("--share", `${(100 * (to - from)) / (longest || 1)}%`);
  const row = activeRow(`span ${rank}`, () => set({ ...choose(`${rank}:${name}`), view: viewAround(span) }), [
    element("td", "number dim", counted(rank)),
    length,
    element("td", "number start", duration(from, 6)),
    element("td", "name", thread, element("span", "dim", `  ${tid}`)),
  ]);
  const { which, name: chosenName } = chosen();
  const isAmongChosen = which.endsWith("%") ? rank <= (choice?.count ?? 0) : rank === Number(which);
  row.classList.toggle("on", chosenName === name && isAmongChosen);
  return row;
}

/** @param {Span[]} spans @param {Summary} listed @param {Choice | undefined} choice */
function spansTable(spans, listed, choice) {
  const head = [
    element("th", "number", "Rank"),
    element("th", "number", "Length"),
    element("th", "number start", "Start"),
    element("th", "name", "Thread"),
  ];
  const body = spans.map((span) => spanRow(span, listed, choice));
  return table(head, body);
}

/** Rows are asked for in steps, so that most scrolling needs no request. */
function rowsWanted() {
  const rowHeight = 21;
  const rowsPerStep = 64;
  return Math.ceil((byId("span-list").scrollTop + innerHeight) / rowHeight / rowsPerStep) * rowsPerStep;
}

/** @returns {Promise<Choice | undefined>} */
const loadChoice = async () => (get("spans") ? askChoice({ spans: get("spans") }) : undefined);

/** The focus passes to the element that replaces its holder. @param {() => void} paint */
function keepingFocus(paint) {
  const key = document.activeElement?.getAttribute("data-key");
  paint();
  const successor = [...byId("spans").querySelectorAll("[data-key]")].find((e) => e.getAttribute("data-key") === key);
  if (successor instanceof HTMLElement) successor.focus({ preventScroll: true });
}

/** @type {import("./panel.js").Panel} */
export async function loadSpans() {
  /** @type {{rows: Summary[], count: number}} */
  const names = await askNames({ search: get("search") });
  const wanted = get("span") || chosen().name;
  const listed = names.rows.find(({ name }) => name === wanted) ?? names.rows[0];
  if (!listed) return { element: byId("spans"), note: "There are no spans or marks here.", paint() {} };
  const list = byId("span-list");
  if (list.dataset.name !== listed.name) list.scrollTop = 0;
  const [spans, choice] = await Promise.all([askList({ name: listed.name, bottom: rowsWanted() }), loadChoice()]);
  const paint = () => {
    list.dataset.name = listed.name;
    byId("span-names").replaceChildren(namesTable(names, listed));
    byId("span-shares").replaceChildren(...shareButtons(listed));
    list.replaceChildren(listed.count ? spansTable(spans, listed, choice) : "");
  };
  return { element: byId("spans"), paint: () => keepingFocus(paint) };
}

/** @param {Choice} choice */
function describeChoice({ count, of, longest, shortest }) {
  const { which, name } = chosen();
  if (!count) return `${name}: no such span`;
  const lengths = count === 1 ? duration(longest) : `${duration(shortest)} to ${duration(longest)}`;
  if (which === "1") return `${name}: the slowest of ${counted(of)}, ${lengths}`;
  if (!which.endsWith("%")) return `${name}: number ${which} of ${counted(of)}, ${lengths}`;
  if (count === of) return `${name}: all ${counted(of)}, ${lengths}`;
  return `${name}: the slowest ${counted(count)} of ${counted(of)}, ${lengths}`;
}

/** Shows the tab if there are spans, and which are selected. @param {import("./server.js").Overview} overview */
export async function updateSpanControls({ spanRows }) {
  const choice = await loadChoice();
  const chip = byId("span-choice");
  byId("spans-tab").hidden = !spanRows;
  chip.hidden = !choice;
  chip.textContent = choice ? describeChoice(choice) : "";
  chip.title = `${chip.textContent}\nOnly the samples in these spans count. Click to count all again.`;
  chip.onclick = () => set({ spans: "" });
}
