// Reads the values of a question, as query.go does.

/** @param {URLSearchParams} values @param {string} key @param {number} otherwise */
export function numberIn(values, key, otherwise) {
  const number = parseFloat(values.get(key) ?? "");
  return Number.isNaN(number) ? otherwise : Math.trunc(number);
}

/** @param {URLSearchParams} values @param {string} key */
export const listIn = (values, key) => (values.get(key) ?? "").split(".").filter(Boolean).map(Number);

/** As catalogue.finds in places.go. @param {string} search in lower case @param {import("./menu.js").Place} place */
export function finds(search, place) {
  if (place.name.toLowerCase().includes(search) || place.module.toLowerCase() === search) return true;
  const file = /[/\\]/.test(search) ? place.file : place.file.replace(/.*[/\\]/, "");
  return file.toLowerCase().includes(search);
}
