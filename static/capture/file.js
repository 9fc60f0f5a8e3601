// The capture file: gzip of one line of JSON, and then its buffers back to back.

import { Gzip, strToU8 } from "fflate";

const OPENING = { format: "webgl-tensor-playground-capture", version: 1 };
const CHUNK_BYTES = 2 ** 20;
// Floats shrink little, however long one tries.
const LEVEL = 1;
const SAMPLES = 64;

/** The page goes on running between chunks. @param {object} content @returns {Promise<Blob>} */
export function writeFile(content) {
  /** @type {{json: string, views: ArrayBufferView[]}} */
  const { json, views } = Playground.tfjs.pack(content, firstOfItsBytes());
  const opening = JSON.stringify({ ...OPENING, sizes: views.map((view) => view.byteLength) });
  const line = strToU8(`${opening.slice(0, -1)},${json.slice(1)}\n`);
  const pending = [line, ...views.map(bytesOf)].reverse();
  /** @type {Blob[]} */
  const written = [];
  const gzip = new Gzip({ level: LEVEL, mtime: 0 }, (chunk) => written.push(new Blob([chunk])));

  /** @returns {Blob | Promise<Blob>} */
  function writeMore() {
    for (let room = CHUNK_BYTES; room > 0;) {
      const bytes = pending.pop();
      if (!bytes) {
        gzip.push(new Uint8Array(0), true);
        return new Blob(written, { type: "application/gzip" });
      }
      if (bytes.length > room) pending.push(bytes.subarray(room));
      gzip.push(bytes.subarray(0, room));
      room -= bytes.length;
    }
    return new Promise((resolve) => setTimeout(resolve)).then(writeMore);
  }
  return Promise.resolve().then(writeMore);
}

/** @param {ArrayBufferView} view */
const bytesOf = (view) => new Uint8Array(view.buffer, view.byteOffset, view.byteLength);

/** So that equal arrays, such as weights that were loaded twice, are stored once. */
function firstOfItsBytes() {
  /** By length and a sample of their bytes. @type {Map<string, ArrayBufferView>} */
  const seen = new Map();
  return (/** @type {ArrayBufferView} */ view) => {
    const bytes = bytesOf(view);
    const stride = Math.floor(bytes.length / SAMPLES) | 1;
    let key = String(bytes.length);
    for (let at = 0; at < bytes.length; at += stride) key += `,${bytes[at]}`;
    const other = seen.get(key);
    if (!other) seen.set(key, view);
    return other && (other === view || areEqual(bytes, bytesOf(other))) ? other : view;
  };
}

/** @param {Uint8Array} a @param {Uint8Array} b As long as `a`. */
function areEqual(a, b) {
  for (let at = 0; at < a.length; at++) if (a[at] !== b[at]) return false;
  return true;
}
