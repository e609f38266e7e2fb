// Draws the parts of the timeline other than flame charts: the ruler, activity, and the selection.
import { originColours } from "./colours.js";
import { isDark } from "./dom.js";
import { clamp, duration } from "./format.js";
import { trackHeight } from "./tracks.js";

/** @typedef {import("./view.js").Period} Period */
/** @typedef {import("./dom.js").Surface & Period} Sheet a surface, with the time that it shows */

/** @param {Sheet} sheet @param {number} time */
const xOf = ({ from, to, width }, time) => ((time - from) / (to - from)) * width;

/** @param {Sheet} sheet @returns {number} a round time from one tick of the ruler to the next */
function tickStep({ from, to, width }) {
  const leastPixels = 110;
  const least = Math.max(((to - from) * leastPixels) / (width || 1), 1);
  const power = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 5, 10].map((n) => n * power).find((step) => step >= least) ?? least;
}

/** @param {Sheet} sheet @param {number[]} losses the times at which samples were lost */
export function drawRuler(sheet, losses) {
  const { pen, width, from, to } = sheet;
  const step = tickStep(sheet);
  pen.clearRect(0, 0, width, trackHeight);
  pen.fillStyle = isDark() ? "#939bab" : "#667085";
  for (let tick = Math.ceil(from / step); tick * step < to; tick++) {
    const x = xOf(sheet, tick * step);
    const text = tick ? duration(tick * step, 12) : "0";
    pen.fillRect(Math.round(x), 14, 1, 10);
    if (x + 4 + pen.measureText(text).width < width) pen.fillText(text, x + 4, 16);
  }
  pen.fillStyle = "#e5484d";
  for (const time of losses) pen.fillRect(xOf(sheet, time) - 1, 0, 3, trackHeight);
}

/** @param {Sheet} sheet @param {number} y */
export function drawLineAbove({ pen, width }, y) {
  pen.fillStyle = "#8a93a340";
  pen.fillRect(0, y - 1, width, 1);
}

/**
 * @param {Sheet} sheet @param {import("./tracks.js").Track} track
 * @param {number} interval the time between samples @param {number} bottom
 */
export function drawActivity(sheet, { activity }, interval, bottom) {
  if (!activity) return;
  const { from, columnTime, counts } = activity;
  const totals = counts[0].map((_, column) => counts.reduce((sum, ofOrigin) => sum + ofOrigin[column], 0));
  const fullCount = Math.max(columnTime / interval, ...totals, 1);
  const halfBar = Math.max(columnTime, interval) / 2;
  const stacked = totals.map(() => 0);
  for (const [origin, colour] of originColours(isDark()).entries()) {
    sheet.pen.fillStyle = colour;
    counts[origin].forEach((count, column) => {
      if (!count) return;
      const middle = from + (column + 0.5) * columnTime;
      const barHeight = Math.max(2, (totals[column] / fullCount) * (trackHeight - 4));
      // Whole pixels leave no seams.
      const left = Math.round(xOf(sheet, middle - halfBar));
      const right = Math.round(xOf(sheet, middle + halfBar));
      const low = Math.round((stacked[column] / totals[column]) * barHeight);
      stacked[column] += count;
      const high = Math.round((stacked[column] / totals[column]) * barHeight);
      sheet.pen.fillRect(left, bottom - high, Math.max(right - left, 1), high - low);
    });
  }
}

/** Dims the rows outside the selected time. @param {Sheet} sheet @param {Period} selected */
export function drawSelection(sheet, { from, to }) {
  const { pen, width, height } = sheet;
  const [left, right] = [from, to].map((time) => clamp(Math.round(xOf(sheet, time)), -1, width));
  pen.fillStyle = isDark() ? "#16181db0" : "#ffffffb0";
  pen.fillRect(0, trackHeight, left, height);
  pen.fillRect(right, trackHeight, width, height);
  pen.fillStyle = "#3b82f626";
  pen.fillRect(left, 0, right - left, trackHeight);
  pen.fillStyle = "#3b82f6";
  for (const edge of [left, right]) pen.fillRect(edge, 0, 1, height);
}
