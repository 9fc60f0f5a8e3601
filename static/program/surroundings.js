// What a program expects to find around it: a console, its page, and a few of Node's names.

import { intercept } from "../recorder/hooks.js";
import { isTensor } from "../recorder/ledger.js";
import { isTfjs } from "./read.js";

const MAX_LINES = 500;
const MAX_LINE_LENGTH = 2000;
const MAX_ITEMS = 100;
const MAX_DEPTH = 3;
// Each of these can open a connection that the frame's content policy does not govern.
const OUTWARD_ELEMENTS = "iframe, frame, object, embed, link";

/** The code needs something that only its own app has. */
export class NeedsApp extends Error {}

/**
 * @param {() => boolean} isQuiet tf.js prints whole shaders when one fails.
 * @param {(error: Error) => void} onError
 */
export function captureConsole(isQuiet, onError) {
  /** @type {string[]} */
  const lines = [];
  const log = (/** @type {unknown[]} */ ...values) => {
    if (isQuiet() || lines.length > MAX_LINES) return;
    values.filter((value) => value instanceof Error).forEach(onError);
    const text = values.map((value) => (typeof value === "string" ? value : show(value))).join(" ");
    const line = text.length > MAX_LINE_LENGTH ? `${text.slice(0, MAX_LINE_LENGTH)}…` : text;
    lines.push(lines.length < MAX_LINES ? line : `… only the first ${MAX_LINES} lines are kept.`);
  };
  for (const name of ["log", "info", "warn", "error", "debug", "dir", "table"]) {
    Reflect.set(console, name, log);
  }
  Object.assign(self, { alert: log, print: log });
  return lines;
}

/** As a console shows it, which reads no tensor. @param {any} value @returns {string} */
function show(value, depth = 0) {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "function") return `function ${value.name}`;
  if (Object.is(value, -0)) return "-0";
  if (typeof value !== "object" || !value || value instanceof Error) return String(value);
  if (isTensor(value)) return `Tensor ${value.dtype} [${value.shape.join(", ")}]`;
  if (depth > MAX_DEPTH) return "…";
  const isList = Array.isArray(value) || ArrayBuffer.isView(value);
  const items = isList ? /** @type {any} */ (value) : Object.keys(value);
  const shown = Array.from(items.slice(0, MAX_ITEMS), (/** @type {any} */ item) =>
    isList ? show(item, depth + 1) : `${item}: ${show(value[item], depth + 1)}`);
  if (items.length > MAX_ITEMS) shown.push(`… ${items.length - MAX_ITEMS} more`);
  return isList ? `[${shown.join(", ")}]` : `{${shown.join(", ")}}`;
}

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

/** Closes the ways out that the frame's content policy leaves open. */
export function closeSideDoors() {
  for (const name of Object.getOwnPropertyNames(self)) {
    if (/RTC/.test(name)) Reflect.deleteProperty(self, name);
  }
  const harmless = (/** @type {string} */ markup) =>
    markup.replace(/<(\/?)(?=(\w+:)?(i?frame|object|embed|link)\b)/gi, "<$1x-");
  const policy = { createHTML: harmless, createScript: String, createScriptURL: String };
  Reflect.get(self, "trustedTypes")?.createPolicy("default", policy);
  document.head.append(Object.assign(document.createElement("meta"), {
    httpEquiv: "Content-Security-Policy",
    content: "require-trusted-types-for 'script'",
  }));
  for (const name of ["createElement", "createElementNS"]) {
    intercept(Document.prototype, name, (original, ...args) => {
      const made = original(...args);
      return made.matches(OUTWARD_ELEMENTS) ? document.createElement(`x-${made.localName}`) : made;
    });
  }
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
