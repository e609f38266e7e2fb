// Draws the boxes of flame graphs and flame charts.
import { isDark } from "./dom.js";
import { get } from "./state.js";

/** @typedef {{name: string, module: string, kind: number, matches: boolean}} Label */
/** @typedef {[start: number, width: number, depth: number, label: number, style: number, parent: number, own: number, other: number]} Box */
/** @typedef {{boxes: Box[], labels: Record<number, Label>, total: number, matched: number}} Picture */

export const rowHeight = 18;
const [inlined, inferred] = [1, 2];
const kinds = ["native", "kernel", "bytecode", "generated"];
const kindHues = [212, 28, 280, 135];
const moduleHues = [48, 168, 190, 262, 62, 88, 236, 212];

/** @param {string} text */
const hash = (text) => [...text].reduce((sum, c) => (sum * 31 + c.charCodeAt(0)) >>> 0, 7);

/** @param {Label} label @returns {[hue: number, saturation: number, shade: number]} */
function tint(label) {
  const shade = (hash(label.name) % 5) * 1.5;
  if (label.matches) return [312, 90, -4];
  if (label.name === "[incomplete]") return [2, 85, 0];
  if (!label.module) return [220, 8, 6];
  const hue = get("colour") === "kind" || label.kind ? kindHues[label.kind] : moduleHues[hash(label.module) % moduleHues.length];
  return [hue, get("search") ? 14 : 66, shade];
}

/** @param {number} own @param {number} other a weight in the recording shown, and in the other one */
export const inOrder = (own, other) => (get("side") ? [own, other] : [other, own]);

/** @param {Box} box @param {Label} label */
export function describe(box, label) {
  const notes = [label.module, label.module && kinds[label.kind], box[4] & inlined && "inlined", box[4] & inferred && "mostly inferred from other samples"];
  return `${label.name}\n${notes.filter(Boolean).join(" · ") || (label.name === "[incomplete]" ? "these stacks do not reach their root: see Quality" : "in no module")}`;
}

/**
 * @param {CanvasRenderingContext2D} pen @param {Picture} picture
 * @param {number} from @param {number} to the starts that are in view
 * @param {number} width in pixels @param {number} top
 */
export function drawBoxes(pen, picture, from, to, width, top) {
  const [dark, scale, showsBefore] = [isDark(), width / (to - from), Boolean(get("side"))];
  const tints = new Map(Object.values(picture.labels).map((label) => [label, tint(label)]));
  for (const [start, size, depth, id, style, , own, other] of picture.boxes) {
    const [x, y, label] = [Math.max((start - from) * scale, 0), top + depth * rowHeight, picture.labels[id]];
    const room = Math.min((start + size - from) * scale, width) - x;
    if (room <= 0) continue;
    let [hue, saturation, shade] = tints.get(label) ?? [0, 0, 0];
    if (own >= 0 && !label.matches) [hue, saturation, shade] = [own > other !== showsBefore ? 2 : 215, Math.min(95, (200 * Math.abs(own - other)) / Math.max(own, other, 1)), 0];
    shade += style & inlined ? 9 : 0;
    pen.fillStyle = `hsl(${hue} ${saturation * (dark ? 0.7 : 1)}% ${dark ? 40 - shade : 73 + shade}%)`;
    pen.fillRect(x, y, room > 3 ? room - 1 : room, rowHeight - 1);
    if (style & inferred) {
      pen.fillStyle = dark ? "#fff3" : "#0002";
      for (let stripe = 0; stripe + 2 < room; stripe += 7) pen.fillRect(x + stripe, y, 2, rowHeight - 1);
    }
    if (room < 28) continue;
    pen.save();
    pen.beginPath();
    pen.rect(x, y, room - 4, rowHeight);
    pen.clip();
    pen.fillStyle = dark ? "#f2f4f8" : "#14181f";
    pen.font = `${style & inlined ? "italic " : ""}12px system-ui, sans-serif`;
    pen.fillText(label.name.slice(0, room / 3), x + 4, y + 13);
    pen.restore();
  }
}

/** @param {Picture} picture */
export const heightOf = (picture) => Math.min(picture.boxes.reduce((deepest, box) => Math.max(deepest, box[2] + 1), 1), 800) * rowHeight;

/** @param {Picture} picture @param {number} at @param {number} y */
export const boxAt = (picture, at, y) => picture.boxes.find(([start, size, depth]) => depth === Math.floor(y / rowHeight) && start <= at && at < start + size);
