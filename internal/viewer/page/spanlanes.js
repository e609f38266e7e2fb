// Draws each thread's spans and marks in its lane of the timeline.
import { isDark } from "./dom.js";
import { duration } from "./format.js";
import { asker } from "./server.js";
import { get, set } from "./state.js";

/**
 * @typedef {object} Box one span or mark, or several that cannot be told apart at this zoom
 * @property {number} from
 * @property {number} to
 * @property {string} name of the first
 * @property {number} count
 * @property {number} [rank] of a single span among those of its name, the slowest being 1
 * @property {number} [of] how many those are
 * @property {boolean} [isChosen]
 */
/** @typedef {{isMarks: boolean, boxes: Box[]}} Row */
/** @typedef {import("./layers.js").Sheet} Sheet */
/** @typedef {import("./lanes.js").Spot} Spot */

const rowHeight = 16;
const margin = 2;
const columnPixels = 3;
const markRadius = 4;
const askLanes = asker("spanlanes");
/** @type {Map<number, Row[]>} by thread */
let loaded = new Map();

/** @param {string} name */
function hueOf(name) {
  const hues = [172, 38, 262, 200, 96, 18, 228, 58];
  const sum = [...name].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 65521, 0);
  return hues[sum % hues.length];
}

/** Spans that are selected are strong, and the others fade. @param {Box} box @returns {{fill: string, ink: string}} */
function coloursOf({ name, isChosen }) {
  const dark = isDark();
  if (isChosen) return dark ? { fill: "#6ea2ff", ink: "#16181d" } : { fill: "#2563eb", ink: "#fff" };
  const saturation = get("spans") ? 14 : 48;
  return { fill: `hsl(${hueOf(name)} ${saturation}% ${dark ? 32 : 78}%)`, ink: dark ? "#dfe3ea" : "#1c2028" };
}

/** @param {Sheet} sheet @param {number} time @returns {number} never far outside the sheet */
const xOf = ({ from, to, width }, time) => Math.min(Math.max(((time - from) / (to - from)) * width, -9), width + 9);

/** @param {CanvasRenderingContext2D} pen @param {Box} box @param {number} room @returns {string} the most that fits */
function labelOf(pen, { name, from, to, count }, room) {
  const labels = count > 1 ? [`${count.toLocaleString("en")} spans`] : [`${name}  ${duration(to - from)}`, name];
  return labels.find((label) => pen.measureText(label).width <= room) ?? "";
}

/** @param {Sheet} sheet @param {Box} box @param {number} top */
function drawSpan(sheet, box, top) {
  const { pen } = sheet;
  const { fill, ink } = coloursOf(box);
  const left = Math.round(xOf(sheet, box.from));
  const width = Math.round(xOf(sheet, box.to)) - left;
  const gap = box.count === 1 ? 1 : 0;
  pen.fillStyle = fill;
  pen.fillRect(left, top, Math.max(width - gap, box.isChosen ? 2 : 1), rowHeight - 1);
  const textLeft = Math.max(left, 0) + 3;
  const room = left + width - textLeft - 2;
  if (room < 12) return;
  pen.fillStyle = ink;
  pen.fillText(labelOf(pen, box, room), textLeft, top + rowHeight - 4);
}

/** @param {Sheet} sheet @param {Box} box @param {number} top */
function drawMark(sheet, box, top) {
  const { pen } = sheet;
  const x = Math.round(xOf(sheet, box.from));
  const y = top + rowHeight / 2;
  pen.fillStyle = `hsl(${hueOf(box.name)} 62% ${isDark() ? 60 : 42}%)`;
  pen.beginPath();
  pen.moveTo(x, y - markRadius - 1);
  pen.lineTo(x + markRadius, y);
  pen.lineTo(x, y + markRadius + 1);
  pen.lineTo(x - markRadius, y);
  pen.fill();
}

/** @param {Spot} spot @returns {{box: Box, isMark: boolean} | undefined} the nearest, if it is near */
function boxAt({ thread, time, pixelTime, y }) {
  const row = loaded.get(thread)?.[Math.floor(y / rowHeight)];
  if (!row?.boxes.length) return undefined;
  /** @param {Box} box */
  const distance = ({ from, to }) => Math.max(from - time, time - to, 0);
  const box = row.boxes.reduce((nearest, next) => (distance(next) < distance(nearest) ? next : nearest));
  return distance(box) <= markRadius * pixelTime ? { box, isMark: row.isMarks } : undefined;
}

/** @param {Spot} spot */
function describe(spot) {
  const found = boxAt(spot);
  if (!found) return "";
  const { name, from, to, count, rank = 0, of = 0 } = found.box;
  const start = duration(from, 6);
  const kind = found.isMark ? "marks" : "spans";
  if (count > 1) return `${count.toLocaleString("en")} ${kind} from ${start}, beginning with ${name}\nClick zooms in`;
  if (found.isMark) return `${name}\nat ${start}`;
  const place = rank === 1 ? "the slowest" : `number ${rank.toLocaleString("en")} by length`;
  return `${name}\n${duration(to - from)} from ${start}\n${place} of ${of.toLocaleString("en")} · Click selects`;
}

/** Lets the timeline show a period with some of its surroundings. @param {import("./view.js").Period} period */
export function viewAround({ from, to }) {
  const room = Math.max(to - from, 1000);
  return `${from - room}_${to + room}`;
}

/** @param {Spot} spot */
function click(spot) {
  const box = boxAt(spot)?.box;
  if (box && box.count > 1) set({ view: viewAround(box) });
  if (!box?.rank) return;
  const choice = `${box.rank}:${box.name}`;
  set({ spans: get("spans") === choice ? "" : choice, from: "", to: "", threads: "" });
}

/** @type {import("./lanes.js").Lane} */
export const spanLane = {
  heightOf(thread, { spanRows }) {
    const rows = spanRows?.[thread] ?? 0;
    return rows && rows * rowHeight + margin;
  },
  async load(threads, view, pixels) {
    if (!threads.length) return;
    const width = Math.ceil(pixels / columnPixels);
    /** @type {Row[][]} */
    const lanes = await askLanes({ ...view, width, threads: threads.join("."), spans: get("spans") });
    loaded = new Map(threads.map((thread, i) => [thread, lanes[i]]));
  },
  draw(sheet, thread, top) {
    for (const [i, { isMarks, boxes }] of (loaded.get(thread) ?? []).entries()) {
      const draw = isMarks ? drawMark : drawSpan;
      const chosenLast = boxes.toSorted((a, b) => Number(a.isChosen ?? false) - Number(b.isChosen ?? false));
      for (const box of chosenLast) draw(sheet, box, top + i * rowHeight);
    }
  },
  describe,
  click,
};
