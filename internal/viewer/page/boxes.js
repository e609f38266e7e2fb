// Draws the boxes of flame graphs and flame charts.
import { colourOf, matchColour } from "./colours.js";
import { font, isDark } from "./dom.js";
import { isInferred, isInlined, isMatch, placeOf, rowHeight } from "./picture.js";

/** @typedef {import("./dom.js").Surface} Surface */
/** @typedef {import("./picture.js").Picture} Picture */
/** @typedef {{box: import("./picture.js").Box, x: number, y: number, width: number}} Placed a box, in pixels */

const narrowestNamed = 28;
const narrowestMatch = 4;

/**
 * @param {Surface} surface @param {Picture} picture
 * @param {number} from @param {number} to the starts that are in view
 * @param {number} top where the first row is, or would be
 */
export function drawBoxes(surface, picture, from, to, top) {
  const dark = isDark();
  const placed = placeInView(surface, picture.boxes, from, to, top);
  fill(surface, picture, placed, dark);
  stripeInferred(surface, placed, dark);
  writeNames(surface, picture, placed, dark);
  const narrowMatches = placed.filter(({ box, width }) => width < narrowestMatch && isMatch(picture, box));
  const undrawnMatches = placeInView(surface, picture.narrow ?? [], from, to, top);
  markMatches(surface, [...narrowMatches, ...undrawnMatches], dark);
}

/** @param {Surface} surface @param {{x: number, y: number, width: number}[]} matches @param {boolean} dark */
function markMatches(surface, matches, dark) {
  surface.pen.fillStyle = matchColour(dark);
  for (const { x, y, width } of matches) {
    const left = Math.min(x, surface.width - narrowestMatch);
    surface.pen.fillRect(left, y, Math.max(width, narrowestMatch), rowHeight - 1);
  }
}

/**
 * @template {[start: number, width: number, depth: number, ...unknown[]]} Extent
 * @param {Surface} surface @param {Extent[]} boxes @param {number} from @param {number} to @param {number} top
 */
function placeInView(surface, boxes, from, to, top) {
  const scale = surface.width / (to - from);
  const placed = [];
  for (const box of boxes) {
    const [start, extent, depth] = box;
    const x = Math.max((start - from) * scale, 0);
    const y = top + depth * rowHeight;
    const width = Math.min((start + extent - from) * scale, surface.width) - x;
    if (width > 0 && y > -rowHeight && y < surface.height) placed.push({ box, x, y, width });
  }
  return placed;
}

/** @param {Surface} surface @param {Picture} picture @param {Placed[]} placed @param {boolean} dark */
function fill({ pen }, picture, placed, dark) {
  // A change of colour costs more than a box.
  const byColour = Map.groupBy(placed, ({ box }) => colourOf(picture, box, dark));
  for (const [colour, alike] of byColour) {
    pen.fillStyle = colour;
    for (const { x, y, width } of alike) {
      const gap = width > 3 ? 1 : 0;
      pen.fillRect(x, y, width - gap, rowHeight - 1);
    }
  }
}

/** @param {Surface} surface @param {Placed[]} placed @param {boolean} dark */
function stripeInferred({ pen }, placed, dark) {
  const stripe = { width: 2, spacing: 7 };
  pen.fillStyle = dark ? "#fff3" : "#0002";
  for (const { box, x, y, width } of placed) {
    if (!isInferred(box)) continue;
    for (let offset = 0; offset + stripe.width < width; offset += stripe.spacing) {
      pen.fillRect(x + offset, y, stripe.width, rowHeight - 1);
    }
  }
}

/** A narrow box would show little but "std::". @param {string} name @param {number} width in pixels */
function withScopesThatFit(name, width) {
  const usualLetter = 6.2;
  const outermostScope = /^\w+(<…>)?::/;
  let rest = name;
  while (rest.length * usualLetter > width && outermostScope.test(rest)) rest = rest.replace(outermostScope, "");
  return rest;
}

/** @param {CanvasRenderingContext2D} pen @param {string} name @param {number} room in pixels */
function withEllipsis(pen, name, room) {
  if (pen.measureText(name).width <= room) return name;
  const letters = [...name];
  const cutAt = (/** @type {number} */ length) => `${letters.slice(0, length).join("").replace(/…$/, "")}…`;
  let fitting = 0;
  let tooLong = letters.length;
  while (tooLong - fitting > 1) {
    const middle = Math.floor((fitting + tooLong) / 2);
    if (pen.measureText(cutAt(middle)).width <= room) fitting = middle;
    else tooLong = middle;
  }
  return cutAt(fitting);
}

/** @param {Surface} surface @param {Picture} picture @param {Placed[]} placed @param {boolean} dark */
function writeNames({ pen }, picture, placed, dark) {
  const padding = 4;
  const baseline = 13;
  pen.fillStyle = dark ? "#f2f4f8" : "#14181f";
  for (const { box, x, y, width } of placed) {
    if (width < narrowestNamed) continue;
    const room = width - padding - 2;
    const name = withScopesThatFit(placeOf(picture, box).short, room);
    pen.font = isInlined(box) ? `italic ${font}` : font;
    pen.fillText(withEllipsis(pen, name, room), x + padding, y + baseline);
  }
  pen.font = font;
}
