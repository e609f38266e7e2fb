// The rows of the side panel, which start with a cost, and the keys that move among them.
import { element } from "./dom.js";
import { amount, figure, percent } from "./format.js";
import { isMenuKey, openMenu } from "./menu.js";

/** @typedef {import("./menu.js").Place} Place */
/**
 * What costs are measured against.
 * @typedef {object} Scale
 * @property {import("./server.js").Overview} overview
 * @property {number} whole the selection's weight, of which shares are given
 * @property {number} full the weight that fills a bar: the chosen function's
 */

/** @param {Scale} scale @param {number} weight */
export function costCell({ overview, whole, full }, weight) {
  if (!weight) return element("td", "cost");
  const share = element("span", "dim", percent(weight, whole));
  const cell = element("td", "cost", element("span", "", figure(overview, weight)), share);
  cell.title = `${amount(overview, weight)}: ${percent(weight, full)} of this function`;
  cell.style.setProperty("--heat", `${Math.min(100, (100 * weight) / (full || 1))}%`);
  return cell;
}

/** The headings of a listing's costs, and its title. @param {string} title */
export function captionRow(title) {
  const headings = ["Total", "Self"].map((text) => element("td", "cost", text));
  return element("tr", "caption", ...headings, element("td", "", title));
}

/**
 * @param {HTMLElement[]} cells @param {Place} place whose menu it opens
 * @param {() => void} act what a click or Enter does
 */
export function activeRow(cells, place, act) {
  const row = element("tr", "link", ...cells);
  row.tabIndex = -1;
  row.onclick = act;
  row.oncontextmenu = (e) => openMenu(e, place);
  row.onkeydown = (e) => {
    if (isMenuKey(e)) openMenu(e, place);
    else if (e.key === "Enter") act();
  };
  return row;
}

/** @param {Element} list @returns {HTMLElement[]} */
export const rowsOf = (list) => /** @type {HTMLElement[]} */ ([...list.querySelectorAll("tr.link")]);

/** Tab stops at one row of a list. @param {Element} list @param {HTMLElement | undefined} row */
export function makeTabStop(list, row) {
  if (!row) return;
  for (const other of list.querySelectorAll('tr[tabindex="0"]')) other.setAttribute("tabindex", "-1");
  row.tabIndex = 0;
}

/** @param {HTMLElement} list @param {HTMLElement} row */
export function centre(list, row) {
  const offset = row.getBoundingClientRect().top - list.getBoundingClientRect().top;
  list.scrollTop += offset - (list.clientHeight - row.offsetHeight) / 2;
}

/** @param {HTMLElement} list */
export function connectArrows(list) {
  list.addEventListener("keydown", (e) => {
    const rows = rowsOf(list);
    const at = rows.findIndex((row) => row === document.activeElement);
    const page = 10;
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -rows.length, End: rows.length };
    if (at < 0 || !Object.hasOwn(steps, e.key)) return;
    e.preventDefault();
    const step = steps[/** @type {keyof typeof steps} */ (e.key)];
    const next = rows[Math.min(Math.max(at + step, 0), rows.length - 1)];
    makeTabStop(list, next);
    next.focus();
  });
}

/**
 * Replaces a list's rows. If it had the focus, the row that Tab stops at gets it.
 * @param {HTMLElement} list @param {(Node | string)[]} content @param {HTMLElement} [stop] by default the first
 */
export function fill(list, content, stop) {
  const hadFocus = list.contains(document.activeElement);
  list.replaceChildren(...content);
  const row = stop ?? rowsOf(list)[0];
  makeTabStop(list, row);
  if (hadFocus) (row ?? list.closest("aside"))?.focus({ preventScroll: true });
}
