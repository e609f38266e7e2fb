// Helpers for elements and canvases. Names from a profile only ever become text nodes or canvas text.

/** @param {string} id */
export const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

export const tabs = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("[data-tab]")]);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} className @param {...(Node | string)} children
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** @param {HTMLElement} scroller */
export const canvasOf = (scroller) => scroller.getElementsByTagName("canvas")[0];

/** @param {HTMLElement} scroller @param {number} height of all that can be scrolled through */
export const setExtent = (scroller, height) => scroller.style.setProperty("--extent", `${height}px`);

/**
 * A canvas stays in place and is only as large as its scroller, so that drawing costs what can be seen.
 * @param {HTMLElement} scroller
 */
export function clear(scroller) {
  const canvas = canvasOf(scroller);
  const width = canvas.clientWidth;
  const height = scroller.clientHeight;
  const scale = devicePixelRatio;
  const pixelsAcross = Math.round(width * scale);
  const pixelsDown = Math.round(height * scale);
  scroller.style.setProperty("--seen", `${height}px`);
  if (canvas.width !== pixelsAcross || canvas.height !== pixelsDown) {
    canvas.width = pixelsAcross;
    canvas.height = pixelsDown;
  }
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.reset();
  pen.scale(scale, scale);
  pen.font = font;
  return { pen, width, height };
}

/** @typedef {ReturnType<typeof clear>} Surface */

export const font = "12px system-ui, sans-serif";

export function hideTip() {
  byId("tip").hidden = true;
}

/** @param {MouseEvent} at @param {string} text empty hides it */
export function showTip(at, text) {
  const tip = byId("tip");
  tip.hidden = !text;
  tip.textContent = text;
  tip.style.left = "0"; // to measure it, as at the right edge it would wrap sooner
  tip.style.left = `${Math.max(0, Math.min(at.clientX + 14, innerWidth - tip.offsetWidth - 8))}px`;
  const below = at.clientY + 16;
  const above = Math.max(0, at.clientY - tip.offsetHeight - 8);
  const fitsBelow = below + tip.offsetHeight < innerHeight;
  tip.style.top = `${fitsBelow ? below : above}px`;
}

export const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

export const isDark = () => document.documentElement.style.colorScheme === "dark";
