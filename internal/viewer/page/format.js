// Numbers, and their text.

/** @typedef {import("./server.js").Overview} Overview */

/** The most wins if it is below the least. @param {number} n @param {number} least @param {number} most */
export const clamp = (n, least, most) => Math.min(Math.max(n, least), most);

/** @param {number} part @param {number} whole */
export function percent(part, whole) {
  const share = (100 * part) / (whole || 1);
  return share > 0 && share < 0.005 ? "<0.01%" : `${share.toFixed(2)}%`;
}

/** @param {number} nanoseconds @param {number} [digits] significant ones */
export function duration(nanoseconds, digits = 3) {
  const rounded = Number(nanoseconds.toPrecision(digits)); // first, or 999.9 ms would be 1000 ms
  const units = ["ns", "µs", "ms", "s"]; // each is 1000 of the one before
  const magnitude = Math.log10(Math.max(Math.abs(rounded), 1));
  const unit = Math.min(Math.floor(magnitude / 3), units.length - 1);
  const inUnit = Number((rounded / 1000 ** unit).toPrecision(digits));
  return `${inUnit} ${units[unit]}`;
}

/** @param {number} count */
function bytes(count) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"]; // each is 1024 of the one before
  const unit = clamp(Math.floor(Math.log2(Math.abs(count)) / 10), 0, units.length - 1);
  const inUnit = count / 1024 ** unit;
  const digits = Math.abs(inUnit) < 1000 ? 3 : 4;
  return `${Number(inUnit.toPrecision(digits))} ${units[unit]}`;
}

/**
 * What a column's heading must say, as its cells do not. Times and bytes carry their units.
 * @param {Overview} overview @returns {string} such as "cycles", or empty
 */
export function countedUnit({ events, event }) {
  const { timed, unit } = events[event];
  return timed || unit === "bytes" ? "" : unit;
}

/** For a cell: "1.5 s", "2 MiB" or "1,200". @param {Overview} overview @param {number} weight of its event */
export function figure({ events, event }, weight) {
  const { timed, unit } = events[event];
  if (timed) return duration(weight);
  return unit === "bytes" ? bytes(weight) : weight.toLocaleString("en");
}

/** For a sentence: "1.5 s" or "1,200 cycles". @param {Overview} overview @param {number} weight of its event */
export function amount(overview, weight) {
  const unit = countedUnit(overview);
  if (unit === "samples" && weight === 1) return "1 sample";
  return `${figure(overview, weight)} ${unit}`.trimEnd();
}
