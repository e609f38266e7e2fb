// Numbers as text.

/** @param {number} part @param {number} whole */
export function percent(part, whole) {
  const share = (100 * part) / (whole || 1);
  return share > 0 && share < 0.005 ? "<0.01%" : `${share.toFixed(2)}%`;
}

/** @param {number} nanoseconds @param {number} [digits] significant ones */
export function duration(nanoseconds, digits = 3) {
  const rounded = Number(nanoseconds.toPrecision(digits)); // first, or 999.9 ms would be 1000 ms
  const step = Math.min(3, Math.floor(Math.log10(Math.max(Math.abs(rounded), 1)) / 3));
  return `${Number((rounded / 1000 ** step).toPrecision(digits))} ${["ns", "µs", "ms", "s"][step]}`;
}

/** @param {import("./server.js").Overview} overview @param {number} weight of its event */
export const amount = ({ events, event }, weight) => (events[event].timed ? duration(weight) : weight.toLocaleString("en"));
