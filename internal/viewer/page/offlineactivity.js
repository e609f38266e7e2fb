// An exported file's answer to the question for the timeline's activity. It matches activity.go's.
import { listIn, numberIn } from "./offlinevalues.js";

/**
 * Samples were counted in bins of time, from the start of the recording.
 * @typedef {{binTime: number, tracks: {gaps: number[], counts: number[]}[]}} StoredActivity
 */
/** @typedef {{from: number, columnTime: number, count: number}} Columns */

/**
 * Shares each bin's count among the columns that it overlaps, or steady work would look jagged.
 * @param {number[]} row @param {Columns} columns @param {number} binTime @param {StoredActivity["tracks"][0]} track
 */
function addTrack(row, { from, columnTime, count }, binTime, { gaps, counts }) {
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
  const { threads } = event.overview;
  /** @param {number} member */
  const processOf = (member) => [...threads.keys()].filter((n) => threads[n].pid === threads[member].pid);
  const groups = [...listIn(values, "processes").map(processOf), ...listIn(values, "threads").map((n) => [n])];
  return groups.map((members) => {
    const row = new Array(width).fill(0);
    for (const n of members) addTrack(row, columns, event.activity.binTime, event.activity.tracks[n]);
    return row;
  });
}
