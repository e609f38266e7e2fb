// A table of any length that can be driven by keyboard. It holds only the rows near the view, which its owner fetches.
import { element } from "./dom.js";
import { clamp } from "./format.js";
import { isMenuKey } from "./menu.js";

/**
 * @template Row
 * @typedef {object} Page some rows, as the server sends them
 * @property {Row[]} rows
 * @property {number} top the index of the first of them
 * @property {number} count of all rows
 * @property {number} total the weight of the selection
 * @property {number} matched the part of it that the search finds
 * @property {string} [note] why there are no rows
 */
/**
 * @template Row
 * @typedef {object} Behaviour
 * @property {Record<string, (row: Row) => void>} keys what they do to the row at the cursor
 * @property {(row: Row, e: MouseEvent) => void} click
 * @property {(row: Row, e: Event, at?: {x: number, y: number}) => void} menu
 */

const rowHeight = 22; // as in grid.css
const rowsPerStep = 32;

let revision = 0;

/** Counts the changes that need painting and are not in the address, such as the opening of a row. */
export const gridRevision = () => revision;

/** @template Row */
export class Grid {
  /** The index of the row that the keys act on. */
  cursor = 0;
  /** @type {Page<Row>} */
  page = { rows: [], top: 0, count: 0, total: 0, matched: 0 };
  #isOutdated = false;
  #revealsCursor = false;
  #startsAtTop = false;
  /** @type {string[]} keys that were pressed before their row had come */
  #waitingKeys = [];

  /** @param {HTMLElement} scroller which holds an empty table @param {Behaviour<Row>} behaviour */
  constructor(scroller, behaviour) {
    this.scroller = scroller;
    this.behaviour = behaviour;
    this.table = scroller.getElementsByTagName("table")[0];
    this.table.onkeydown = (e) => this.#onKey(e);
    this.table.onclick = (e) => this.#onPointer(e, behaviour.click);
    this.table.oncontextmenu = (e) => this.#onPointer(e, behaviour.menu);
  }

  /** The rows that can be seen below the headings. */
  inView() {
    const { scrollTop, clientHeight } = this.scroller;
    const top = Math.floor(scrollTop / rowHeight);
    return { top, bottom: top + Math.max(Math.floor(clientHeight / rowHeight) - 1, 1) };
  }

  /** Rows are asked for in steps, so that most scrolling needs no request. @param {number} first */
  #rowsAround(first) {
    const step = Math.floor(first / rowsPerStep) * rowsPerStep;
    const screenful = Math.ceil(innerHeight / rowHeight);
    return { top: Math.max(step - screenful, 0), bottom: step + rowsPerStep + screenful };
  }

  /** @param {(rows: {top: number, bottom: number}) => Promise<Page<Row>>} ask */
  async fetch(ask) {
    const first = this.#revealsCursor ? this.cursor : this.inView().top;
    const page = await ask(this.#rowsAround(first));
    const hasShrunk = first > 0 && first >= page.count;
    return hasShrunk ? ask(this.#rowsAround(page.count)) : page;
  }

  /** @param {number} index @returns {Row | undefined} */
  rowAt(index) {
    return this.page.rows[index - this.page.top];
  }

  /** Has the page ask for the rows again. Keys wait until they have come. */
  reload() {
    this.#isOutdated = true;
    revision++;
    dispatchEvent(new Event("statechange"));
  }

  /** Moves the cursor to a row of the answer that is yet to come. @param {number} index */
  startAt(index) {
    this.cursor = Math.max(index, 0);
    this.#revealsCursor = true;
  }

  /** Is for a new order or search, to which the old position means nothing. @param {number} index */
  restart(index) {
    this.startAt(index);
    this.#startsAtTop = true;
  }

  /** Keeps the cursor on its row, if a new page has that. @param {Page<Row>} page @param {(row: Row) => boolean} is */
  follow(page, is) {
    const at = page.rows.findIndex(is);
    if (at >= 0 && !this.#revealsCursor) this.cursor = page.top + at;
  }

  /** @param {number} index */
  moveTo(index) {
    this.cursor = clamp(index, 0, this.page.count - 1);
    this.#scrollToCursor();
    this.#markCursor();
    if (!this.rowAt(this.cursor)) this.reload();
  }

  /** @param {Page<Row>} page @param {HTMLElement[]} headings @param {(row: Row) => HTMLElement} draw */
  show(page, headings, draw) {
    if (page !== this.page) this.#replaceRows(page, headings, draw);
    this.cursor = Math.max(Math.min(this.cursor, page.count - 1), 0);
    if (this.#startsAtTop) this.scroller.scrollTop = 0;
    if (this.#revealsCursor) this.#scrollToCursor();
    this.#startsAtTop = false;
    this.#revealsCursor = false;
    this.#isOutdated = false;
    this.#markCursor();
    if (this.#waitingKeys.length) queueMicrotask(() => this.#pressWaitingKeys()); // once the owner has painted
  }

  /** @returns {[Row, HTMLElement][]} */
  drawnRows() {
    return this.page.rows.map((row, i) => [row, this.table.rows[i + 1]]);
  }

  /** @param {Page<Row>} page @param {HTMLElement[]} headings @param {(row: Row) => HTMLElement} draw */
  #replaceRows(page, headings, draw) {
    const focusedHeading = this.table.querySelector("button:focus")?.id;
    const head = element("tr", "", ...headings);
    for (const heading of headings) heading.role = "columnheader";
    head.role = "row";
    head.ariaRowIndex = "1";
    head.style.marginBottom = `${page.top * rowHeight}px`;
    const lines = page.rows.map((row, i) => this.#number(draw(row), page.top + i));
    this.page = page;
    this.table.ariaRowCount = String(page.count + 1);
    this.table.style.height = `${(page.count + 1) * rowHeight}px`;
    this.table.replaceChildren(head, ...lines);
    if (focusedHeading) document.getElementById(focusedHeading)?.focus({ preventScroll: true });
  }

  /** @param {HTMLElement} line @param {number} index */
  #number(line, index) {
    line.role = "row"; // as the styles take away what a table means
    line.id = `${this.scroller.id}-row-${index}`;
    for (const cell of line.children) cell.role = "gridcell";
    line.dataset.index = String(index);
    line.ariaRowIndex = String(index + 2); // it counts from 1, and the headings too
    return line;
  }

  #scrollToCursor() {
    const { scrollTop, clientHeight } = this.scroller;
    const asFirst = this.cursor * rowHeight;
    const asLast = asFirst + 2 * rowHeight - clientHeight;
    this.scroller.scrollTop = clamp(scrollTop, asLast, asFirst);
  }

  #markCursor() {
    const id = `${this.scroller.id}-row-${this.cursor}`;
    for (const [, line] of this.drawnRows()) line.ariaSelected = String(line.id === id);
    if (this.rowAt(this.cursor)) this.table.setAttribute("aria-activedescendant", id);
    else this.table.removeAttribute("aria-activedescendant");
  }

  /** @returns {Record<string, number>} the row that each key goes to */
  #destinations() {
    const { top, bottom } = this.inView();
    return {
      ArrowUp: this.cursor - 1,
      ArrowDown: this.cursor + 1,
      PageUp: this.cursor - (bottom - top),
      PageDown: this.cursor + (bottom - top),
      Home: 0,
      End: this.page.count - 1,
    };
  }

  /** @param {string} key */
  press(key) {
    this.#waitingKeys.push(key);
    this.#pressWaitingKeys();
  }

  #pressWaitingKeys() {
    while (this.#waitingKeys.length && !this.#isOutdated) {
      const key = this.#waitingKeys[0];
      const row = this.rowAt(this.cursor);
      const destination = this.#destinations()[key];
      if (destination === undefined && !row) {
        this.moveTo(this.cursor); // it was scrolled away from, and the key waits for it
        return;
      }
      this.#waitingKeys.shift();
      if (destination !== undefined) this.moveTo(destination);
      else if (row) this.behaviour.keys[key](row);
    }
  }

  /** @param {KeyboardEvent} e */
  #onKey(e) {
    if (isMenuKey(e) && e.target === this.table) this.#openMenuAtCursor(e);
    const isKnown = e.key in this.#destinations() || e.key in this.behaviour.keys;
    if (!isKnown || e.target !== this.table || e.ctrlKey || e.metaKey || e.altKey) return;
    e.preventDefault();
    e.stopPropagation();
    this.press(e.key);
  }

  /** @param {KeyboardEvent} e */
  #openMenuAtCursor(e) {
    const row = this.rowAt(this.cursor);
    const name = this.table.querySelector('[aria-selected="true"] .label');
    if (!row || !name) return;
    this.#scrollToCursor();
    const { left, bottom } = name.getBoundingClientRect();
    this.behaviour.menu(row, e, { x: left, y: bottom });
  }

  /** @param {MouseEvent} e @param {(row: Row, e: MouseEvent) => void} act */
  #onPointer(e, act) {
    const target = /** @type {HTMLElement} */ (e.target);
    const index = Number(target.closest("tr")?.dataset.index);
    const row = this.rowAt(index);
    if (!row) return;
    this.cursor = index;
    this.#markCursor();
    act(row, e);
  }
}
