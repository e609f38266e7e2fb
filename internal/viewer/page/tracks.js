// The timeline's rows: a tree of processes and threads, which of them are shown, and where.
import { rowHeight } from "./picture.js";

/**
 * A process as the server lists it, before its children. Its family is itself and all that descend from it.
 * @typedef {object} Process
 * @property {number} pid
 * @property {string} name
 * @property {number} depth
 * @property {number[]} threads the busiest first; none if it only started others
 * @property {number} weight
 * @property {number} familyWeight
 * @property {number} familyEnd the index of the first process after its family
 */
/**
 * A process of one thread has one row, which is also that of the thread.
 * @typedef {object} Track
 * @property {string} name
 * @property {number} id a pid or tid
 * @property {number} depth
 * @property {number} [process] its index in the overview, unless the row is only a thread's
 * @property {number} [thread] its index in the overview, unless the row is of several or none
 * @property {Track} [parent]
 * @property {boolean} [hasChildren]
 * @property {boolean} [isFolded]
 * @property {boolean} [isFound] by the search
 * @property {number} top
 * @property {number} height
 * @property {number} laneHeight
 * @property {HTMLElement} [label] made when first seen, as there may be many thousand tracks
 * @property {{from: number, columnTime: number, counts: number[][]}} [activity] by origin and column
 * @property {Chart} [chart] if the track is open
 */
/**
 * @typedef {object} Chart
 * @property {ReturnType<typeof import("./server.js").asker>} ask
 * @property {number} rows
 * @property {import("./picture.js").Picture & {nodes: number[]}} [picture] with the node of each box
 */
/** @typedef {import("./server.js").Overview} Overview */

export const trackHeight = 24;

const unplaced = { top: 0, height: 0, laneHeight: 0 };

/** @param {Overview} overview @returns {Track[]} each process, then its threads, then its children */
export function listTracks({ processes, threads }) {
  /** @type {Track[]} */
  const tracks = [];
  /** @type {Track[]} by depth */
  const ancestors = [];
  for (const [process, { pid, name, depth, threads: members, familyEnd }] of processes.entries()) {
    /** @type {Track} */
    const track = { ...unplaced, name, id: pid, depth, process, parent: ancestors[depth - 1] };
    track.hasChildren = members.length > 1 || familyEnd > process + 1;
    ancestors[depth] = track;
    tracks.push(track);
    if (members.length === 1) {
      track.thread = members[0];
      continue;
    }
    for (const thread of members) {
      const { name, tid } = threads[thread];
      tracks.push({ ...unplaced, name, id: tid, depth: depth + 1, thread, parent: track });
    }
  }
  return tracks;
}

/** @param {Track[]} tracks @param {Set<number>} folded pids @returns {Track[]} those that no fold hides */
export function unfoldedTracks(tracks, folded) {
  let foldedDepth = Infinity;
  return tracks.filter((track) => {
    if (track.depth > foldedDepth) return false;
    track.isFound = false;
    track.isFolded = track.hasChildren && folded.has(track.id);
    foldedDepth = track.isFolded ? track.depth : Infinity;
    return true;
  });
}

/**
 * @param {Track[]} tracks @param {string} search a part of a name, or an id
 * @returns {Track[]} those found and their ancestors, whatever is folded
 */
export function foundTracks(tracks, search) {
  const kept = new Set();
  for (const track of tracks) {
    track.isFolded = false;
    track.isFound = track.name.toLowerCase().includes(search) || String(track.id) === search;
    if (!track.isFound) continue;
    for (let at = /** @type {Track | undefined} */ (track); at && !kept.has(at); at = at.parent) kept.add(at);
  }
  return tracks.filter((track) => kept.has(track));
}

/**
 * A process stands for its family when it is folded, or has no samples.
 * @param {Overview} overview @param {Track} track
 */
export const isFamily = ({ processes }, { process, isFolded }) =>
  process !== undefined && (Boolean(isFolded) || processes[process].threads.length === 0);

/** @param {Overview} overview @param {Track} track @returns {number[]} those that the row stands for */
export function threadsOf(overview, track) {
  if (track.process === undefined) return [Number(track.thread)];
  const { threads, familyEnd } = overview.processes[track.process];
  if (!isFamily(overview, track)) return threads;
  return overview.processes.slice(track.process, familyEnd).flatMap((member) => member.threads);
}

/** @param {Overview} overview @param {Track} track */
export function weightOf(overview, track) {
  if (track.process === undefined) return overview.threads[Number(track.thread)].weight;
  const { weight, familyWeight } = overview.processes[track.process];
  return isFamily(overview, track) ? familyWeight : weight;
}

/** @param {Track[]} tracks @returns {number} their height, with the ruler above them */
export function place(tracks) {
  let top = trackHeight;
  for (const track of tracks) {
    track.top = top;
    track.height = trackHeight + track.laneHeight + (track.chart?.rows ?? 0) * rowHeight;
    top += track.height;
  }
  return top;
}
