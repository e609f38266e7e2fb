// Reads the values of a question, as query.go does.

/** @param {URLSearchParams} values @param {string} key @param {number} otherwise */
export function numberIn(values, key, otherwise) {
  const number = parseFloat(values.get(key) ?? "");
  return Number.isNaN(number) ? otherwise : Math.trunc(number);
}

/** @param {URLSearchParams} values @param {string} key */
export const listIn = (values, key) => (values.get(key) ?? "").split(".").filter(Boolean).map(Number);
