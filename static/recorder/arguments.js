// A kernel's inputs and attributes as data, in the form that engines/tfjs/request.py also writes.

import { isTensor } from "./ledger.js";
import { mapValues } from "./lists.js";

const MAX_DEPTH = 8;

/**
 * @param {any} value
 * @param {(tensor: any) => object} handleOf
 * @returns {any} With `{other: true}` for what has no such form.
 */
export function encode(value, handleOf, depth = 0) {
  if (value === undefined) return {};
  if (typeof value === "number" && (!Number.isFinite(value) || Object.is(value, -0))) {
    return { number: Object.is(value, -0) ? "-0" : String(value) };
  }
  if (value === null || /number|string|boolean/.test(typeof value)) return value;
  if (isTensor(value)) return handleOf(value);
  if (ArrayBuffer.isView(value)) {
    return { typed: value.constructor.name, buffer: /** @type {any} */ (value).slice() };
  }
  const inner = (/** @type {any} */ item) => encode(item, handleOf, depth + 1);
  if (depth < MAX_DEPTH && Array.isArray(value)) return Array.from(value, inner);
  if (depth < MAX_DEPTH && Object.getPrototypeOf(value) === Object.prototype) {
    return { object: mapValues(value, inner) };
  }
  return { other: true };
}

/** @param {any} value @param {(handle: any) => any} tensorOf @returns {any} */
export function decode(value, tensorOf) {
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map((item) => decode(item, tensorOf));
  if ("object" in value) return mapValues(value.object, (item) => decode(item, tensorOf));
  if ("number" in value) return Number(value.number);
  if ("typed" in value) return value.buffer;
  return Object.keys(value).length ? tensorOf(value) : undefined;
}

/**
 * A picture as `fromPixels` means it, since its canvas may change.
 * @param {any} source @param {import("./ledger.js").Ledger} ledger
 */
export function pixelsOf(source, ledger) {
  const width = source.videoWidth ?? source.width;
  const height = source.videoHeight ?? source.height;
  if (!width || !height || !ledger.affords(4 * width * height)) return undefined;
  if (source.data) return { data: new Uint8Array(source.data), width, height };
  const canvas = self.document
    ? Object.assign(document.createElement("canvas"), { width, height })
    : new OffscreenCanvas(width, height);
  // The same kind of canvas as tf.js draws on, so that it scales and converts colours alike.
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.drawImage(source, 0, 0, width, height);
  return { data: new Uint8Array(pen.getImageData(0, 0, width, height).data), width, height };
}
