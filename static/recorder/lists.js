// What the library of ES2015 lacks. The recorder also runs on old phones, and may not add to their
// globals.

/** @template T @param {T[] | undefined} list @returns {T | undefined} */
export const last = (list) => list?.[list.length - 1];

/** @template T @param {(T | T[])[]} lists @returns {T[]} */
export const flatten = (lists) => /** @type {T[]} */ ([]).concat(...lists);

/** @param {any} object @returns {any[]} */
export const valuesOf = (object) => Object.keys(object).map((key) => object[key]);

/** @param {any} object @param {(item: any) => any} change */
export function mapValues(object, change) {
  /** @type {Record<string, any>} */
  const changed = {};
  for (const key of Object.keys(object)) changed[key] = change(object[key]);
  return changed;
}
