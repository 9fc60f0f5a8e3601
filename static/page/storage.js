// Storage can be full or forbidden; the page then works without it.

/** @typedef {"localStorage" | "sessionStorage"} Area */

/**
 * Several copies of the site may share an origin.
 * @param {string} name
 */
export const key = (name) => `playground:${location.pathname.replace(/index\.html$/, "")}:${name}`;

/**
 * @param {Area} area
 * @param {string} name
 */
export function load(area, name) {
  try {
    return JSON.parse(window[area].getItem(key(name)) ?? "null");
  } catch {
    return null;
  }
}

/**
 * @param {Area} area
 * @param {string} name
 * @param {unknown} value
 * @returns {boolean} Whether it was stored.
 */
export function store(area, name, value) {
  try {
    window[area].setItem(key(name), JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}
