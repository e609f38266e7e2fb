import { boxAt, describe, drawBoxes, heightOf, inOrder, rowHeight } from "./boxes.js";
import { byId, clear, element, percent, showTip } from "./dom.js";
import { ask, get, getList, selection, set } from "./state.js";

/** @param {import("./boxes.js").Box} box @param {(weight: number) => string} amount */
function change(box, amount) {
  if (box[6] < 0) return "";
  const [before, after] = inOrder(box[6], box[7]).map((weight) => (weight ? amount(weight) : "none"));
  return `\nWhole recordings: ${before} before, ${after} after`;
}

/** @param {(weight: number) => string} amount */
export async function showFlame(amount) {
  const [panel, canvas, path] = [byId("panel"), element("canvas", ""), getList("path")];
  /** @type {import("./boxes.js").Picture} */
  const picture = await ask("flame", { ...selection(), tab: get("tab"), path: get("path"), width: panel.clientWidth });
  byId("status").textContent = get("search") ? `${percent(picture.matched, picture.total)} matches` : `${amount(picture.total)} selected`;
  if (!picture.boxes.length) {
    panel.replaceChildren(element("p", "dim", "No samples here. Esc clears the selection."));
    return;
  }
  const span = picture.boxes[path.length - 1]?.[1] ?? picture.total;
  panel.replaceChildren(canvas);
  const { pen, width } = clear(canvas, heightOf(picture));
  drawBoxes(pen, picture, 0, span, width, 0);

  const under = (/** @type {MouseEvent} */ e) => boxAt(picture, (e.offsetX / width) * span, e.offsetY);
  canvas.onmouseleave = (e) => showTip(e, "");
  canvas.onmousemove = (e) => {
    const box = under(e);
    const blank = e.offsetY < rowHeight ? "Frames too narrow to draw: the Functions tab lists them" : "";
    showTip(e, box ? `${describe(box, picture.labels[box[3]])}\n${amount(box[1])} (${percent(box[1], picture.total)})${change(box, amount)}` : blank);
  };
  canvas.onclick = (e) => {
    const labels = [];
    for (let box = under(e); box; box = picture.boxes[box[5]]) labels.unshift(box[3]);
    showTip(e, "");
    set(e.shiftKey && labels.length ? { tab: "functions", function: labels[labels.length - 1], path: "" } : { path: labels.join(".") });
  };
}
