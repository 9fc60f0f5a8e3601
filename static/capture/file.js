// The capture file: gzip of one line of JSON, and then its buffers back to back.

import { deflateSync, Gzip, strToU8 } from "fflate";

const OPENING = { format: "webgl-tensor-playground-capture", version: 1 };
const CHUNK_BYTES = 2 ** 20;
/** Of compression. Floats shrink little at any, so only those with many zeros are compressed.
 * @typedef {0 | 1} Level */
const STORED = 0, FASTEST = 1;
const TRIAL_BYTES = 2 ** 13;
const WORTHWHILE_RATIO = 0.8;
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
  /** Each run of one level is a gzip member. @param {Level} level */
  const memberAt = (level) =>
    ({ level, gzip: new Gzip({ level, mtime: 0 }, (chunk) => written.push(new Blob([chunk]))) });
  let member = memberAt(FASTEST);
  const endMember = () => member.gzip.push(new Uint8Array(0), true);

  /** @returns {Blob | Promise<Blob>} */
  function writeMore() {
    for (let room = CHUNK_BYTES; room > 0;) {
      const bytes = pending.pop();
      if (!bytes) {
        endMember();
        return new Blob(written, { type: "application/gzip" });
      }
      if (bytes.length > room) pending.push(bytes.subarray(room));
      const piece = bytes.subarray(0, room);
      const level = levelFor(piece);
      if (level !== member.level) {
        endMember();
        member = memberAt(level);
      }
      member.gzip.push(piece);
      room -= bytes.length;
    }
    return new Promise((resolve) => setTimeout(resolve)).then(writeMore);
  }
  return Promise.resolve().then(writeMore);
}

/** @param {Uint8Array} piece @returns {Level} */
function levelFor(piece) {
  if (piece.length < CHUNK_BYTES / 4) return FASTEST;
  const trial = piece.subarray(piece.length >> 1).subarray(0, TRIAL_BYTES);
  const ratio = deflateSync(trial, { level: FASTEST }).length / TRIAL_BYTES;
  return ratio < WORTHWHILE_RATIO ? FASTEST : STORED;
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
