// Chooses the colour of a box.
import { comparedWeights, incompleteName, isInlined, labelOf } from "./picture.js";
import { get } from "./state.js";

/** @typedef {import("./picture.js").Picture} Picture */
/** @typedef {import("./picture.js").Box} Box */
/** @typedef {{hue: number, saturation: number, paleness: number}} Tint a colour, before the theme is known */

const hues = { red: 2, blue: 215, magenta: 312, slate: 220, own: 135 };
const matchTint = { hue: hues.magenta, saturation: 90, paleness: -4 };
const kindHues = [212, 28, 280, 135];
const libraryHues = [212, 196, 232, 256]; // all far from those of own code, the kernel and matches
const kernelKind = 1;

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

/** @param {import("./picture.js").Label} label */
function hueOf([, module, kind, , , , own]) {
  if (get("colour") === "kind" || kind === kernelKind) return kindHues[kind];
  return own ? hues.own : libraryHues[hash(module) % libraryHues.length];
}

/** @param {Picture} picture @param {Box} box @returns {Tint} */
function tintOf(picture, box) {
  const label = labelOf(picture, box);
  const [name, module, , matches, , , own] = label;
  if (matches) return matchTint;
  const compared = comparedWeights(box);
  if (compared) return tintOfChange(compared);
  if (name === incompleteName) return { hue: hues.red, saturation: 85, paleness: 0 };
  if (!module && !own) return { hue: hues.slate, saturation: 8, paleness: 6 };
  return {
    hue: hueOf(label),
    saturation: get("search").trim() ? 14 : 60, // so that the matches stand out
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

/** It is stronger than that of a box, to be seen in a few pixels. @param {boolean} dark */
export const matchColour = (dark) => `hsl(${hues.magenta} 90% ${dark ? 62 : 48}%)`;

/** @param {boolean} dark @returns {string[]} for the timeline's bars: own code, libraries and the kernel */
export const originColours = (dark) => [
  `hsl(${hues.own} 50% ${dark ? 44 : 48}%)`,
  `hsl(${libraryHues[0]} 60% ${dark ? 58 : 64}%)`,
  `hsl(${kindHues[kernelKind]} 80% ${dark ? 52 : 58}%)`,
];
