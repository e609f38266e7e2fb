// An exported file's answer to the question for the timeline's activity. It matches activity.go's.
import { listIn, numberIn } from "./offlinevalues.js";

/** @typedef {{gaps: number[], counts: number[]}} StoredRow */
/**
 * @typedef {object} StoredActivity
 * @property {number} binTime samples were counted in bins of this length, from the start of the recording
 * @property {StoredRow[][]} tracks each has a row for each origin of code
 * @property {{tracks: number[], familyEnd: number}[]} processes
 */
/** @typedef {{from: number, columnTime: number, count: number}} Columns */

/**
 * Shares each bin's count among the columns that it overlaps, or steady work would look jagged.
 * @param {number[]} row @param {Columns} columns @param {number} binTime @param {StoredRow} stored
 */
function addRow(row, { from, columnTime, count }, binTime, { gaps, counts }) {
  let bin = 0;
  for (const [i, gap] of gaps.entries()) {
    bin += gap;
    const left = (bin * binTime - from) / columnTime;
    const right = left + binTime / columnTime;
    for (let column = Math.max(Math.floor(left), 0); column < Math.min(right, count); column++) {
      const overlap = Math.min(right, column + 1) - Math.max(left, column);
      row[column] += (counts[i] * overlap) / (right - left);
    }
  }
}

/** @param {import("./offline.js").Query} query */
export function activity({ values, event, width }) {
  const from = numberIn(values, "from", 0);
  const columnTime = Math.max(Math.floor((numberIn(values, "to", 0) - from) / width), 1);
  const columns = { from, columnTime, count: width };
  const { binTime, tracks, processes } = event.activity;
  const groups = [
    ...listIn(values, "families").map((n) => processes.slice(n, processes[n].familyEnd).flatMap((p) => p.tracks)),
    ...listIn(values, "processes").map((n) => processes[n].tracks),
    ...listIn(values, "threads").map((n) => [n]),
  ];
  return groups.map((members) =>
    tracks[0].map((_, origin) => {
      const row = new Array(width).fill(0);
      for (const n of members) addRow(row, columns, binTime, tracks[n][origin]);
      return row;
    }),
  );
}
