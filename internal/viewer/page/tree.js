// The call tree, top-down or bottom-up. The server unfolds it; the page keeps which branches are open.
import { costCell, fitFigures, markChosen, nameCell, originCells, placeHeadings, withUnit } from "./cells.js";
import { byId, element } from "./dom.js";
import { clamp, figure } from "./format.js";
import { Grid } from "./grid.js";
import { openMenu } from "./menu.js";
import { asker, progress } from "./server.js";
import { get, selection, set, showFunction } from "./state.js";

/** @typedef {import("./server.js").Overview} Overview */
/**
 * @typedef {object} Position
 * @property {number} level
 * @property {number} under the number of the open branch that the row is in
 * @property {number} parentRow
 * @property {number} position
 * @property {number} siblings
 * @property {boolean} hasChildren
 * @property {boolean} isOpen
 * @property {boolean} inlined
 * @property {boolean} matches
 */
/** @typedef {import("./functions.js").Row & Position} Row */
/** @typedef {import("./grid.js").Page<Row>} Tree */

/** A function, as it is reached by one path. One that is closed remembers what was open in it. */
class Branch {
  isOpen = false;
  /** @type {Map<number, Branch>} */
  children = new Map();

  /** @param {number} id @param {Branch} [parent] */
  constructor(id, parent) {
    this.id = id;
    this.parent = parent;
  }

  /** @param {number} id */
  child(id) {
    const child = this.children.get(id) ?? new Branch(id, this);
    this.children.set(id, child);
    return child;
  }

  path() {
    const ids = [];
    for (let branch = /** @type {Branch} */ (this); branch.parent; branch = branch.parent) ids.push(branch.id);
    return ids.reverse();
  }
}

const askTree = asker("tree");
const askHottest = asker("hottest");
const roots = { topdown: new Branch(0), bottomup: new Branch(0) };
const direction = () => (get("inverted") ? "bottomup" : "topdown");

/** Of the rows that are painted: their open branches, by number, and what they are a tree of. */
const painted = { branches: [roots.topdown], subject: "" };
/** @type {Branch | undefined} the one whose hottest path is to be opened */
let unfolding;

/** @param {Row} row */
const branchOf = (row) => painted.branches[row.under].child(row.id);

/** @param {Row} row @param {boolean} isOpen */
function setOpen(row, isOpen) {
  if (!row.hasChildren) return;
  branchOf(row).isOpen = isOpen;
  grid.reload();
}

/** @param {Row} row */
function goIn(row) {
  if (!row.isOpen) setOpen(row, true);
  else if (row.hasChildren) grid.moveTo(grid.cursor + 1);
}

/** @param {Row} row */
function goOut(row) {
  if (row.isOpen && row.hasChildren) setOpen(row, false);
  else if (row.level > 0) grid.moveTo(row.parentRow);
}

/** @param {Row} row */
function openHottestPath(row) {
  unfolding = branchOf(row);
  grid.reload();
}

function invert() {
  set({ inverted: get("inverted") ? "" : 1 });
  grid.reload();
}

/** @param {Row} row @param {MouseEvent} e */
function onClick(row, e) {
  const isOnArrow = /** @type {HTMLElement} */ (e.target).classList.contains("twisty");
  if (isOnArrow && e.shiftKey) openHottestPath(row);
  else if (isOnArrow || e.detail === 2) setOpen(row, !branchOf(row).isOpen);
  else showFunction(row.id);
}

/** @type {Grid<Row>} */
const grid = new Grid(byId("branches"), {
  keys: {
    ArrowRight: goIn,
    ArrowLeft: goOut,
    " ": (row) => setOpen(row, !row.isOpen),
    "*": openHottestPath,
    h: openHottestPath,
    i: invert,
    Enter: (row) => showFunction(row.id),
  },
  click: onClick,
  menu: (row, e, at) => openMenu(e, row, at),
});

/** @param {Branch} root @returns the open branches that can be seen, and the number of each one's parent */
function listOpen(root) {
  const branches = [root];
  const under = [];
  for (const [number, branch] of branches.entries()) {
    for (const child of branch.children.values()) {
      if (!child.isOpen) continue;
      branches.push(child);
      under.push(number);
    }
  }
  return { branches, under };
}

const scope = () => ({ ...selection(), search: get("search"), tab: direction() });

/**
 * Opens a branch and its hottest path, or with a search the part that leads to the first match.
 * @param {Branch} start @param {number} [mostLevels] @returns {Promise<number>} how many rows further down it ends
 */
async function unfold(start, mostLevels = Infinity) {
  /** @type {{id: number, matches: boolean}[]} */
  const path = await askHottest({ ...scope(), path: start.path().join(".") });
  const firstMatch = path.findIndex((step) => step.matches);
  const levels = firstMatch >= 0 ? firstMatch + 1 : Math.min(path.length, mostLevels);
  let branch = start;
  for (const { id } of path.slice(0, levels)) {
    branch.isOpen = true;
    branch = branch.child(id);
  }
  return levels;
}

/** A new subject opens along its hottest path. A new selection is no new subject, and leaves the tree as it is. */
async function prepare() {
  const subject = [direction(), get("search"), get("transforms"), progress.stage].join();
  if (subject !== painted.subject) {
    const fewCallers = 3; // more would push the other hot functions out of sight
    const levels = await unfold(roots[direction()], direction() === "bottomup" ? fewCallers : Infinity);
    painted.subject = levels ? subject : ""; // an empty selection has nothing to open yet
    grid.restart(get("search") ? levels - 1 : 0);
  } else if (unfolding) {
    grid.startAt(grid.cursor + (await unfold(unfolding)));
  }
  unfolding = undefined;
}

/** @param {Overview} overview @param {Row} row @param {number} whole */
function drawRow(overview, row, whole) {
  const name = nameCell(row);
  name.prepend(element("span", "twisty dim"));
  if (row.inlined) name.append(element("span", "tag dim", "inlined"));
  name.style.setProperty("--level", String(row.level));
  name.dataset.level = String(row.level + 1);
  const costs = [row.total, row.self].map((weight) => costCell(overview, weight, whole));
  const line = element("tr", "", ...costs, name, ...originCells(row));
  line.classList.toggle("inlined", row.inlined);
  line.classList.toggle("match", row.matches);
  line.ariaLevel = String(row.level + 1);
  line.ariaPosInSet = String(row.position);
  line.ariaSetSize = String(row.siblings);
  if (row.hasChildren) line.ariaExpanded = String(row.isOpen);
  return line;
}

/** In pixels for each level. */
const indents = { usual: 10, narrowest: 3 };

/**
 * Where the rows in view would not fit, the levels outside them lose their indentation, and the others get less.
 * Only if that is not enough do rows of different levels line up.
 */
function fitIndentation() {
  const { top, bottom } = grid.inView();
  const rows = Array.from({ length: bottom - top }, (_, i) => grid.rowAt(top + i));
  const levels = rows.flatMap((row) => row?.level ?? []);
  const deepest = Math.max(0, ...levels);
  const shallowest = Math.min(deepest, ...levels);
  const room = 0.35 * (grid.table.querySelector("th.name")?.clientWidth ?? 0);
  const roomPerLevel = Math.floor(room / Math.max(deepest - shallowest, 1));
  const indent = clamp(roomPerLevel, indents.narrowest, indents.usual);
  const levelsThatFit = Math.floor(room / indent);
  const skipped = Math.max(deepest - levelsThatFit, 0);
  grid.table.style.setProperty("--indent", `${indent}px`);
  grid.table.style.setProperty("--skipped", String(skipped));
  grid.table.style.setProperty("--deepest", `${levelsThatFit * indent}px`);
  grid.table.classList.toggle("deep", skipped > 0);
}

/** @param {Overview} overview @param {Tree} tree @param {Branch[]} branches */
function paint(overview, tree, branches) {
  const atCursor = grid.rowAt(grid.cursor);
  const followed = atCursor && branchOf(atCursor);
  painted.branches = branches;
  const headings = ["Total", "Self"].map((title) => element("th", "cost", withUnit(overview, title)));
  grid.follow(tree, (row) => branchOf(row) === followed);
  grid.show(tree, [...headings, ...placeHeadings()], (row) => drawRow(overview, row, tree.total));
  fitFigures(grid.table, figure(overview, tree.total));
  fitIndentation();
  markChosen(grid.drawnRows());
  byId("tree-topdown").ariaPressed = String(direction() === "topdown");
  byId("tree-bottomup").ariaPressed = String(direction() === "bottomup");
}

/** @type {import("./panel.js").Panel} */
export async function loadTree(overview) {
  await prepare();
  const { branches, under } = listOpen(roots[direction()]);
  const opened = branches.slice(1).map((branch) => branch.id);
  const values = { ...scope(), under: under.join("."), opened: opened.join(".") };
  const tree = await grid.fetch((rows) => askTree({ ...values, ...rows }));
  return {
    element: byId("calltree"),
    total: tree.total,
    matched: get("search") ? tree.matched : undefined,
    note: tree.count ? "" : "No samples here. Esc clears the search and the selection.",
    paint: () => paint(overview, tree, branches),
  };
}

/** @param {string} id @param {() => void} act */
function connect(id, act) {
  byId(id).onclick = () => {
    grid.table.focus({ preventScroll: true });
    act();
  };
}

connect("tree-topdown", () => set({ inverted: "" }));
connect("tree-bottomup", () => set({ inverted: 1 }));
connect("tree-hottest", () => grid.press("h"));
