// Draws the boxes of flame graphs and flame charts.
import { font, isDark } from "./dom.js";
import { get } from "./state.js";

/** @typedef {[name: string, module: string, kind: number, matches: boolean]} Label */
/** @typedef {[start: number, width: number, depth: number, label: number, style: number, own?: number, other?: number]} Box */
/** @typedef {{boxes: Box[], labels: Label[], ids: number[], rows: number, total: number, matched: number}} Picture */

export const rowHeight = 18;
const [inlined, inferred] = [1, 2];
const incomplete = "[incomplete]";
const kinds = ["native", "kernel", "bytecode", "generated"];
const kindHues = [212, 28, 280, 135];
const moduleHues = [48, 168, 190, 262, 62, 88, 236, 212];

/** @param {string} text */
function hash(text) {
  let sum = 7;
  for (let i = 0; i < text.length; i++) sum = (Math.imul(sum, 31) + text.charCodeAt(i)) >>> 0;
  return sum;
}

/** @param {number} own @param {number} other a weight in the recording shown, and in the other one */
export const inOrder = (own, other) => (get("side") ? [own, other] : [other, own]);

/** @param {Picture} picture @param {Box} box @returns {[hue: number, saturation: number, shade: number]} */
function tint(picture, [, , , label, , own, other = 0]) {
  const [name, module, kind, matches] = picture.labels[label];
  if (matches) return [312, 90, -4];
  if (own !== undefined) {
    const [before, after] = inOrder(own, other);
    return [after > before ? 2 : 215, Math.min(95, (200 * Math.abs(after - before)) / Math.max(before, after, 1)), 0];
  }
  if (name === incomplete) return [2, 85, 0];
  if (!module) return [220, 8, 6];
  const hue = get("colour") === "kind" || kind ? kindHues[kind] : moduleHues[hash(module) % moduleHues.length];
  return [hue, get("search") ? 14 : 66, (hash(name) % 5) * 1.5];
}

/** @param {Picture} picture @param {Box} box @param {boolean} dark */
function colour(picture, box, dark) {
  const [hue, saturation, shade] = tint(picture, box);
  const paler = shade + (box[4] & inlined ? 9 : 0);
  return `hsl(${hue} ${saturation * (dark ? 0.7 : 1)}% ${dark ? 40 - paler : 73 + paler}%)`;
}

/** @param {Picture} picture @param {Box} box */
export function describe(picture, [, , , label, style]) {
  const [[name, module, kind], longest] = [picture.labels[label], 600];
  const notes = [module, module && kinds[kind], style & inlined && "inlined", style & inferred && "mostly inferred from other samples"];
  const otherwise = name === incomplete ? "these stacks do not reach their root: see Quality" : "in no module";
  return `${name.length > longest ? `${name.slice(0, longest)}…` : name}\n${notes.filter(Boolean).join(" · ") || otherwise}`;
}

/**
 * @param {import("./dom.js").Surface} surface @param {Picture} picture
 * @param {number} from @param {number} to the starts that are in view @param {number} top where the first row is, or would be
 */
export function drawBoxes({ pen, width, height }, picture, from, to, top) {
  const [dark, scale] = [isDark(), width / (to - from)];
  /** @type {Map<string, number[]>} a change of colour costs more than a box */
  const byColour = new Map();
  const marked = [];
  for (const box of picture.boxes) {
    const [x, y] = [Math.max((box[0] - from) * scale, 0), top + box[2] * rowHeight];
    const room = Math.min((box[0] + box[1] - from) * scale, width) - x;
    if (room <= 0 || y <= -rowHeight || y >= height) continue;
    const fill = colour(picture, box, dark);
    if (!byColour.get(fill)?.push(x, y, room)) byColour.set(fill, [x, y, room]);
    if (room >= 28 || box[4] & inferred) marked.push({ box, x, y, room });
  }
  for (const [fill, places] of byColour) {
    pen.fillStyle = fill;
    for (let i = 0; i < places.length; i += 3) pen.fillRect(places[i], places[i + 1], places[i + 2] - (places[i + 2] > 3 ? 1 : 0), rowHeight - 1);
  }
  pen.fillStyle = dark ? "#fff3" : "#0002";
  for (const { box, x, y, room } of marked) {
    for (let stripe = 0; box[4] & inferred && stripe + 2 < room; stripe += 7) pen.fillRect(x + stripe, y, 2, rowHeight - 1);
  }
  pen.fillStyle = dark ? "#f2f4f8" : "#14181f";
  for (const { box, x, y, room } of marked) {
    if (room < 28) continue;
    pen.save();
    pen.beginPath();
    pen.rect(x, y, room - 4, rowHeight);
    pen.clip();
    if (box[4] & inlined) pen.font = `italic ${font}`;
    pen.fillText(picture.labels[box[3]][0].slice(0, room / 3), x + 4, y + 13);
    pen.restore();
  }
}

/**
 * The rows to ask for. They come in steps, so that most scrolling needs no request.
 * @param {number} top @param {number} bottom in pixels from the first row
 */
export function rowsBetween(top, bottom) {
  const step = 8;
  return { top: Math.max(0, Math.floor(top / rowHeight / step - 0.25)) * step, bottom: Math.ceil(bottom / rowHeight / step + 0.25) * step };
}

/** @param {Picture} picture @param {number} at @param {number} y @returns {Box[]} the box there, last after its callers; or none */
export function stackAt(picture, at, y) {
  const row = Math.floor(y / rowHeight);
  const stack = picture.boxes.filter(([start, size, depth]) => depth <= row && start <= at && at < start + size).sort((a, b) => a[2] - b[2]);
  return stack.at(-1)?.[2] === row ? stack : [];
}
