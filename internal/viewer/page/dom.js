// Names from a profile only ever become text nodes or canvas text.

/** @param {string} id */
export const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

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

/** @param {HTMLCanvasElement} canvas @param {number} height */
export function clear(canvas, height) {
  canvas.style.height = `${height}px`;
  const [width, scale] = [canvas.clientWidth, devicePixelRatio];
  [canvas.width, canvas.height] = [width * scale, height * scale];
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(scale, scale);
  pen.font = "12px system-ui, sans-serif";
  return { pen, width };
}

/** @param {MouseEvent} at @param {string} text empty hides it */
export function showTip(at, text) {
  const tip = byId("tip");
  [tip.hidden, tip.textContent] = [!text, text];
  tip.style.left = `${Math.max(0, Math.min(at.clientX + 14, innerWidth - tip.offsetWidth - 8))}px`;
  tip.style.top = `${Math.min(at.clientY + 16, innerHeight - tip.offsetHeight - 8)}px`;
}

export const isDark = () => document.documentElement.style.colorScheme === "dark";

/** @param {number} part @param {number} whole */
export function percent(part, whole) {
  const share = (100 * part) / (whole || 1);
  return share > 0 && share < 0.005 ? "<0.01%" : `${share.toFixed(2)}%`;
}

/** @param {number} nanoseconds @param {number} [digits] significant ones */
export function duration(nanoseconds, digits = 3) {
  const step = Math.min(3, Math.floor(Math.log10(Math.max(Math.abs(nanoseconds), 1)) / 3));
  return `${Number((nanoseconds / 1000 ** step).toPrecision(digits))} ${["ns", "µs", "ms", "s"][step]}`;
}
