// Chooses the colour of a box.
import { comparedWeights, incompleteName, isInlined, labelOf } from "./picture.js";
import { get } from "./state.js";

/** @typedef {import("./picture.js").Picture} Picture */
/** @typedef {import("./picture.js").Box} Box */
/** @typedef {{hue: number, saturation: number, paleness: number}} Tint a colour, before the theme is known */

const hues = { red: 2, blue: 215, magenta: 312, slate: 220 };
const kindHues = [212, 28, 280, 135];
const moduleHues = [48, 168, 190, 262, 62, 88, 236, 212];
const nativeKind = 0;

/** @param {string} text */
function hash(text) {
  let sum = 7;
  for (let i = 0; i < text.length; i++) sum = (Math.imul(sum, 31) + text.charCodeAt(i)) >>> 0;
  return sum;
}

/** @param {number[]} weights @returns {Tint} */
function tintOfChange([before, after]) {
  const saturation = (200 * Math.abs(after - before)) / Math.max(before, after, 1);
  return { hue: after > before ? hues.red : hues.blue, saturation: Math.min(saturation, 95), paleness: 0 };
}

/** @param {Picture} picture @param {Box} box @returns {Tint} */
function tintOf(picture, box) {
  const [name, module, kind, matches] = labelOf(picture, box);
  if (matches) return { hue: hues.magenta, saturation: 90, paleness: -4 };
  const compared = comparedWeights(box);
  if (compared) return tintOfChange(compared);
  if (name === incompleteName) return { hue: hues.red, saturation: 85, paleness: 0 };
  if (!module) return { hue: hues.slate, saturation: 8, paleness: 6 };
  const byKind = get("colour") === "kind" || kind !== nativeKind;
  return {
    hue: byKind ? kindHues[kind] : moduleHues[hash(module) % moduleHues.length],
    saturation: get("search") ? 14 : 66, // so that the matches stand out
    paleness: (hash(name) % 5) * 1.5, // so that neighbours differ
  };
}

/** @param {Picture} picture @param {Box} box @param {boolean} dark */
export function colourOf(picture, box, dark) {
  const { hue, saturation, paleness } = tintOf(picture, box);
  const paler = isInlined(box) ? paleness + 9 : paleness;
  if (dark) return `hsl(${hue} ${saturation * 0.7}% ${40 - paler}%)`;
  return `hsl(${hue} ${saturation}% ${73 + paler}%)`;
}
