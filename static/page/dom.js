/** @param {string} id */
export function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
export function button(id) {
  return /** @type {HTMLButtonElement} */ (element(id));
}

/**
 * Let Python call a function, under the name `page.<name>`.
 * @param {string} name
 * @param {(payload: any, buffers: ArrayBuffer[]) => void} service
 */
export function provide(name, service) {
  Playground.services[`page.${name}`] = service;
}
