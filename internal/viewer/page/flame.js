// The top-down and bottom-up flame graphs.
import { describe, drawBoxes, inOrder, rowHeight, rowsBetween, stackAt } from "./boxes.js";
import { byId, canvasOf, clear, hideTip, setExtent, showTip } from "./dom.js";
import { amount, percent } from "./format.js";
import { asker } from "./server.js";
import { get, getList, selection, set, showFunction } from "./state.js";

const [scroller, ask] = [byId("flame"), asker("flame")];
const canvas = canvasOf(scroller);
const tooNarrow = "Frames too narrow to draw: the Functions tab lists them";

/** @type {import("./main.js").Panel} */
export async function loadFlame(overview) {
  const { bottom } = rowsBetween(0, scroller.scrollTop + innerHeight);
  /** @type {import("./boxes.js").Picture} */
  const picture = await ask({ ...selection(), search: get("search"), tab: get("tab"), path: get("path"), width: innerWidth, bottom });
  const { boxes, ids, total, matched } = picture;
  const note = !total ? "No samples here. Esc clears the selection." : boxes.length ? "" : `${tooNarrow}.`;
  return { element: scroller, total, matched: get("search") ? matched : undefined, note, paint };

  function paint() {
    // The selection may lack the end of the path.
    let span = total;
    for (const [depth, id] of getList("path").entries()) {
      if (!boxes[depth] || ids[boxes[depth][3]] !== id) break;
      span = boxes[depth][1];
    }
    setExtent(scroller, picture.rows * rowHeight);
    const [surface, { scrollTop }] = [clear(scroller), scroller];
    drawBoxes(surface, picture, 0, span, -scrollTop);

    const under = (/** @type {MouseEvent} */ e) => stackAt(picture, (e.offsetX / surface.width) * span, e.offsetY + scrollTop);
    canvas.onmousemove = (e) => {
      const box = under(e).at(-1);
      showTip(e, box ? `${describe(picture, box)}\n${weights(box)}` : e.offsetY + scrollTop < rowHeight ? tooNarrow : "");
    };
    canvas.onclick = (e) => {
      const path = under(e).map((box) => ids[box[3]]);
      if (e.shiftKey && path.length) showFunction(path[path.length - 1]);
      else set({ path: path.join(".") });
    };
  }

  /** @param {import("./boxes.js").Box} box */
  function weights([, weight, , , , own, other = 0]) {
    const selected = `${amount(overview, weight)} (${percent(weight, total)})`;
    if (own === undefined) return selected;
    const [before, after] = inOrder(own, other).map((whole) => (whole ? amount(overview, whole) : "none"));
    return `${selected}\nWhole recordings: ${before} before, ${after} after`;
  }
}

canvas.onmouseleave = hideTip;
