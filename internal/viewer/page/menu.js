// The context menu of a frame or a row.
import { byId, element, hideTip } from "./dom.js";
import { isExported } from "./exported.js";
import { copy } from "./notice.js";
import { showFunction } from "./state.js";
import { addStep, hasStep, prepareStep } from "./trail.js";

/**
 * A function, as the server describes it. Its id holds under every transform and on both sides of a comparison.
 * @typedef {{id: number, name: string, short: string, module: string, file: string, own: boolean}} Place
 */
/** @typedef {{label: string, key: string, hint?: string, step?: string, disabled?: boolean, act: () => void}} Item */

const menu = byId("menu");
/** @type {Element | null} has the focus again when the menu closes */
let opener = null;
let pendingPreparation = 0; // a timer

/** @param {string} label @param {string} key @param {string} step @returns {Item} */
function transformItem(label, key, step) {
  const [action] = step.split("_");
  return { label, key, hint: `--${action}`, step, disabled: isExported || hasStep(step), act: () => addStep(step) };
}

/** @param {Place} place @returns {Item[][]} in groups */
function itemsFor(place) {
  // These stand for no code, so no pattern matches them.
  const isMarker = ["[incomplete]", "[no own code]"].includes(place.name);
  const ofFunction = [
    transformItem("Focus on this function", "f", `focus_${place.id}`),
    transformItem("Hide what it calls", "c", `collapse_${place.id}`),
    transformItem("Drop its samples", "i", `ignore_${place.id}`),
  ];
  return [
    ofFunction.map((item) => ({ ...item, disabled: item.disabled || isMarker })),
    [transformItem("Collapse all recursion", "r", "collapse-recursion"), transformItem("Only own code", "o", "own")],
    [
      { label: "Show source", key: "s", act: () => showFunction(place.id) },
      { label: "Copy the full name", key: "n", act: () => copy(place.name, "Copied the name") },
    ],
  ];
}

/** Waits a little, to skip the items that the pointer only crosses. @param {string | undefined} step */
function prepareSoon(step) {
  const rest = 60;
  clearTimeout(pendingPreparation);
  if (step) pendingPreparation = setTimeout(() => prepareStep(step), rest);
}

/** @param {Item} item */
function buttonFor({ label, key, hint = "", step, disabled = false, act }) {
  const parts = [element("span", "", label), element("code", "dim", hint), element("kbd", "", key.toUpperCase())];
  const button = element("button", "", ...parts);
  button.role = "menuitem";
  button.disabled = disabled;
  button.dataset.key = key;
  button.onmousemove = () => button.focus();
  button.onfocus = () => prepareSoon(step);
  button.onclick = () => {
    closeMenu();
    act();
  };
  return button;
}

const enabledButtons = () => [...menu.querySelectorAll("button")].filter((button) => !button.disabled);

/** @param {Event} event @returns {{x: number, y: number}} the pointer, or for a key a corner of its element */
function pointOf(event) {
  if (event instanceof MouseEvent && (event.clientX || event.clientY)) return { x: event.clientX, y: event.clientY };
  const { left, bottom } = /** @type {Element} */ (event.target).getBoundingClientRect();
  return { x: left + 24, y: bottom };
}

/** @param {KeyboardEvent} e @returns {boolean} whether the key asks for the menu of what has the focus */
export const isMenuKey = (e) => e.key === "ContextMenu" || e.key === "m" || (e.shiftKey && e.key === "F10");

/** @param {Event} event a contextmenu event, or a key @param {Place} place @param {{x: number, y: number}} [at] */
export function openMenu(event, place, at = pointOf(event)) {
  event.preventDefault();
  event.stopPropagation();
  hideTip();
  if (menu.hidden) opener = document.activeElement;
  const heading = element("p", "", place.short);
  heading.title = place.name;
  menu.replaceChildren(heading, ...itemsFor(place).map((group) => element("div", "", ...group.map(buttonFor))));
  menu.hidden = false;
  const margin = 8;
  menu.style.left = `${Math.max(0, Math.min(at.x, innerWidth - menu.offsetWidth - margin))}px`;
  menu.style.top = `${Math.max(0, Math.min(at.y, innerHeight - menu.offsetHeight - margin))}px`;
  enabledButtons()[0].focus();
}

function closeMenu() {
  if (menu.hidden) return;
  menu.hidden = true;
  clearTimeout(pendingPreparation);
  if (opener instanceof HTMLElement) opener.focus({ preventScroll: true });
}

/** @param {KeyboardEvent} e */
function onKey(e) {
  e.stopPropagation();
  if (e.key === "Enter" || e.key === " " || e.ctrlKey || e.metaKey || e.altKey) return;
  e.preventDefault();
  const buttons = enabledButtons();
  const at = buttons.findIndex((button) => button === document.activeElement);
  const next = { ArrowDown: (at + 1) % buttons.length, ArrowUp: at - 1, Home: 0, End: -1 }[e.key];
  if (next !== undefined) buttons.at(next)?.focus();
  else if (e.key === "Escape" || e.key === "Tab") closeMenu();
  else buttons.find((button) => button.dataset.key === e.key.toLowerCase())?.click();
}

/** @param {Event} e */
function closeIfOutside(e) {
  if (!(e.target instanceof Node && menu.contains(e.target))) closeMenu();
}

menu.onkeydown = onKey;
menu.addEventListener("contextmenu", (e) => e.preventDefault());
addEventListener("pointerdown", closeIfOutside, { capture: true });
addEventListener("wheel", closeIfOutside, { capture: true, passive: true });
addEventListener("popstate", closeMenu);
