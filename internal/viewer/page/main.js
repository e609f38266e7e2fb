// Keeps the page in step with the state and the server.
import { connectControls, showControls } from "./controls.js";
import { placeDetails, updateDetails } from "./details.js";
import { byId, hideTip, systemIsDark } from "./dom.js";
import { connectGestures } from "./gestures.js";
import { setLane } from "./lanes.js";
import { showLegend, showOverview, showSummary } from "./overview.js";
import { growingScrollers, updatePanel } from "./panel.js";
import { asker, followProgress, progress, watchServer } from "./server.js";
import { spanLane } from "./spanlanes.js";
import { updateSpanControls } from "./spans.js";
import { address } from "./state.js";
import { loadTimeline, resetTimeline, sketchTimeline } from "./timeline.js";
import { updateTrail } from "./trail.js";

const askOverview = asker("overview");
/** @type {import("./server.js").Overview | undefined} */
let overview;
let updating = false;
let outdated = false;

async function updateOnce() {
  /** @type {import("./server.js").Overview} */
  const answer = await askOverview({});
  if (outdated) return;
  if (answer !== overview) {
    overview = answer;
    showOverview(answer);
    resetTimeline(answer);
  }
  showLegend(answer);
  await updateSpanControls(answer);
  await updateTrail(); // it may take room from the panel
  const [panelIsCurrent] = await Promise.all([updatePanel(answer), loadTimeline(), updateDetails(answer)]);
  if (!panelIsCurrent) outdated = true;
}

/** One update runs at a time, so answers cannot overtake each other. Changes meanwhile become one more round. */
async function update() {
  outdated = true;
  delete document.body.dataset.shown;
  if (updating || progress.stage === "reading") return;
  updating = true;
  try {
    while (outdated) {
      outdated = false;
      await updateOnce();
    }
    document.body.dataset.shown = address();
  } finally {
    updating = false;
  }
}

function redraw() {
  sketchTimeline();
  update();
}

function showState() {
  showControls();
  placeDetails();
  hideTip();
  redraw();
}

/** @param {string} previousStage */
function showProgress(previousStage) {
  showSummary(overview);
  if (previousStage === progress.stage) return;
  update();
}

connectControls(() => overview);
connectGestures();
setLane(spanLane);
byId("timeline").onscroll = redraw;
for (const scroller of growingScrollers) scroller.onscroll = update;
new ResizeObserver(redraw).observe(byId("panel"));
systemIsDark.onchange = showState;
addEventListener("scroll", hideTip, { capture: true });
addEventListener("statechange", showState);
showState();
followProgress(showProgress).then(watchServer);
