// The document as the page last knew it, kept outside Python so that it survives a crash.
// `playground/formats/draft.py` reads the same format.

import { load, store } from "./storage.js";

/** @typedef {{source: string}} Fields A repro; the shell looks only at its source. */
/**
 * The document's other parts stand beside `repro`.
 * @typedef {object} Draft
 * @property {number} version
 * @property {string} link
 * @property {boolean} finished
 * @property {Fields} repro
 * @property {string} [key] Of its entry in the history.
 * @property {string} [heard] The source as Python last knew it, if the user has typed since.
 */

const VERSION = 1;
const MAX_LINK_BYTES = 4 * 2 ** 20;

/**
 * @param {Fields} repro
 * @param {string} link The address that it goes with.
 * @returns {Draft}
 */
export function newDraft(repro, link) {
  return { version: VERSION, link, finished: true, repro };
}

/**
 * Each tab keeps its own. Only what the user wrote is also kept for the next visit, so that
 * looking at someone's link does not replace it.
 * @param {Draft} draft
 * @param {boolean} written
 */
export function saveDraft(draft, written) {
  const keptForReload = store("sessionStorage", "draft", draft);
  if (written) store("localStorage", "draft", draft);
  return keptForReload;
}

/**
 * The draft that belongs to this address, and whether the user wrote it.
 * @param {string} link
 * @param {string} [key] Of the history's present entry, since many documents have no link.
 * @returns {{draft: Draft, written: boolean} | null}
 */
export function findDraft(link, key) {
  const [ofTab, written] = [load("sessionStorage", "draft"), load("localStorage", "draft")];
  /** @param {any} draft */
  const readable = (draft) => typeof draft?.repro?.source === "string";
  if (readable(ofTab) && ofTab.link === link && (!key || ofTab.key === key)) {
    return { draft: ofTab, written: JSON.stringify(ofTab) === JSON.stringify(written) };
  }
  return readable(written) && !link && !key ? { draft: written, written: true } : null;
}

/**
 * A look into a link, to show its script while Python loads. Python has the last word, and
 * explains a link that this cannot read.
 * @param {string} link
 * @returns {Promise<Fields | null>}
 */
export async function peekLink(link) {
  try {
    const base64 = link.replace(/^#v1\./, "").replaceAll("-", "+").replaceAll("_", "/");
    const packed = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    let size = 0;
    const limit = new TransformStream({
      transform(chunk, controller) {
        if ((size += chunk.length) > MAX_LINK_BYTES) throw new RangeError();
        controller.enqueue(chunk);
      },
    });
    const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
    const fields = await new Response(stream.pipeThrough(limit)).json();
    return typeof fields.source === "string" ? fields : null;
  } catch {
    return null;
  }
}
