// Asks the server, and remembers its last answers.
import { byId } from "./dom.js";
import { isExported } from "./exported.js";
import { notify } from "./notice.js";
import { get } from "./state.js";

/**
 * @typedef {object} Overview
 * @property {string} title
 * @property {number} event
 * @property {{name: string, timed: boolean, unit: string}[]} events
 * @property {{pid: number, tid: number, name: string, samples: number, weight: number}[]} threads
 * @property {import("./tracks.js").Process[]} processes
 * @property {number} duration
 * @property {number} interval
 * @property {string} completeness
 * @property {{cause: string, remedy: string, trifle: boolean}[]} findings
 * @property {import("./quality.js").ModuleGroup[]} modules
 * @property {number[]} losses
 * @property {number[] | null} spanRows by thread: the rows of its spans and marks; null if no thread has any
 * @property {boolean} hasSides
 * @property {import("./change.js").Comparison | null} comparison
 */

/** @type {{stage: "reading" | "naming" | "done", text: string}} there is a profile from naming on */
export let progress = { stage: "reading", text: "" };

/** @param {string} path @returns {Promise<any>} */
async function request(path) {
  if (isExported) return (await import("./offline.js")).answer(path);
  const response = await fetch(`api/${path}`).catch(() => undefined);
  const hasStopped = !response || response.status === forbidden; // by another run that has the same port
  byId("stopped").hidden = !hasStopped;
  if (hasStopped) throw new Error("stackloom has stopped");
  if (response.ok) return response.json();
  const cause = await response.text();
  notify(`stackloom failed: ${cause.split("\n")[0]}`);
  throw new Error(cause);
}

const forbidden = 403;

/** Notices a server that stops while the page is idle. */
export function watchServer() {
  const pause = 2000;
  if (!isExported) setInterval(() => request("progress").catch(() => {}), pause);
}

/** @param {(previousStage: string) => void} report is called until the analysis is done */
export async function followProgress(report) {
  while (progress.stage !== "done") {
    const previous = progress.stage;
    progress = await request("progress");
    report(previous);
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
}

const transforms = () => ({ transforms: get("transforms") });

/**
 * Asking the same again gives the same object, without a request.
 * @param {string} question @returns {(values: import("./state.js").Values) => Promise<any>}
 */
export function asker(question) {
  let last = { key: "", answer: undefined };
  return async (values) => {
    const query = new URLSearchParams({ side: get("side"), event: get("event"), ...transforms(), ...values });
    const key = `${progress.stage} ${query}`;
    if (key !== last.key) last = { key, answer: await request(`${question}?${query}`) };
    return last.answer;
  };
}
