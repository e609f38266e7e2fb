// Numbers, and their text.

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

/** @param {import("./server.js").Overview} overview @param {number} weight of its event */
export function amount({ events, event }, weight) {
  return events[event].timed ? duration(weight) : weight.toLocaleString("en");
}
