// What a program expects to find around it: its page, its storage, and a few of Node's names.

import { isTfjs } from "./read.js";

/** The code needs something that only its own app has. */
export class NeedsApp extends Error {}

/** The same numbers on every run: a Weyl sequence through MurmurHash3's finaliser. */
export function seedRandom() {
  let state = 0;
  Math.random = () => {
    let bits = (state = (state + 0x9e3779b9) | 0);
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  };
}

/** The camera only says that it is not here. */
export function offerCameraAndStorage() {
  const getUserMedia = () => Promise.reject(new NeedsApp("a camera"));
  Object.defineProperty(navigator, "mediaDevices", { value: { getUserMedia } });
  // With no origin, the real ones throw at a touch.
  for (const name of ["localStorage", "sessionStorage"]) {
    Object.defineProperty(self, name, { value: emptyStorage() });
  }
}

function emptyStorage() {
  const items = new Map();
  return {
    getItem: (/** @type {string} */ key) => items.get(key) ?? null,
    setItem: (/** @type {string} */ key, /** @type {any} */ item) => items.set(key, String(item)),
    removeItem: (/** @type {string} */ key) => items.delete(key),
    clear: () => items.clear(),
  };
}

/** Its scripts stay inert: their text is the program. @param {string} markup */
export function showPage(markup) {
  const { head, body } = new DOMParser().parseFromString(markup, "text/html");
  for (const { name, value } of body.attributes) document.body.setAttribute(name, value);
  for (const element of [head, body].flatMap((part) => [...part.querySelectorAll("meta")])) {
    element.remove();
  }
  const images = [...body.querySelectorAll("img[src]")].map((image) => {
    const address = image.getAttribute("src");
    image.removeAttribute("src");
    return { image, address };
  });
  document.head.append(...head.children);
  document.body.append(...body.childNodes);
  for (const { image, address } of images) Reflect.set(image, "src", address);
}

/** Another library does no harm until it is called. @param {any} tf @param {string} name */
export function moduleNamed(tf, name) {
  if (isTfjs(name)) return (name.includes("backend-wasm") && tf.wasm) || tf;
  const refuse = () => {
    throw new NeedsApp(`the library ${name}`);
  };
  /** @type {any} */
  const absent = new Proxy(function () {}, {
    get: (_, key) => (key === "then" ? undefined : absent),
    apply: refuse,
    construct: refuse,
  });
  return absent;
}

/** @param {any} tf */
export function offerNodeNames(tf) {
  const module = { exports: {} };
  const require = Object.assign((/** @type {string} */ name) => moduleNamed(tf, name), {
    main: module,
  });
  Object.assign(self, { tf, module, require, exports: module.exports });
}
