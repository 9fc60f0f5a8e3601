// The browser's history. `playground/app/ui/history.py` decides what is in it.

import { load, store } from "./storage.js";

/** @typedef {{place: number, key: string}} Entry */

/** @returns {Entry | null} Null where the browser made the entry itself, as for a link. */
export function presentEntry() {
  return typeof history.state?.key === "string" ? history.state : null;
}

/** The tab's list of entries, as Python had it before a reload. */
export function storedHistory() {
  return load("sessionStorage", "history");
}

/**
 * The first entry takes the place of the present one, and the rest are added. Only the last gets
 * its link here; the others get theirs when they are visited.
 * @param {Entry[]} entries
 * @param {string | null} link
 * @param {unknown} list
 */
export function writeHistory(entries, link, list) {
  store("sessionStorage", "history", list);
  try {
    entries.forEach((entry, index) => {
      const hash = index === entries.length - 1 ? (link ?? "") : null;
      const address = location.pathname + (hash ?? "");
      const present = presentEntry();
      const isThere = present?.key === entry.key && present.place === entry.place;
      if (index) history.pushState(entry, "", address);
      else if (!isThere || (hash !== null && hash !== location.hash)) {
        history.replaceState(entry, "", address);
      }
    });
  } catch {
    // Safari limits how often the address may change. The draft has the latest all the same.
  }
}
