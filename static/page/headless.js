// What `desktop/cli/page.py` calls. Playwright carries text only, so buffers go as base64.

import { provide } from "./dom.js";

/** @param {string} base64 */
function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

/**
 * @param {import("./channel.js").Channel} channel
 * @param {Promise<unknown>} started
 */
export function exposeHeadless(channel, started) {
  /** @type {Uint8Array<ArrayBuffer>[][]} */
  let uploads = [];
  /** @type {ArrayBuffer[]} */
  let results = [];

  document.body.style.display = "none";
  provide("loading", () => {});
  provide("progress", ({ text }) => void (/** @type {any} */ (self).printProgress?.(text)));

  Playground.headless = {
    ready: started,

    /**
     * Call one of the page's own services.
     * @param {string} name
     * @param {string} json
     */
    async service(name, json) {
      return (await Playground.services[name](JSON.parse(json), [])).payload;
    },

    /**
     * Append to one of the next command's buffers.
     * @param {number} index
     * @param {string} base64
     */
    put(index, base64) {
      (uploads[index] ??= []).push(bytesOf(base64));
    },

    /** A file in the folder of the program that is running. @param {string} path */
    async fileBeside(path) {
      const base64 = await /** @type {any} */ (self).readBeside?.(path);
      return typeof base64 === "string" ? bytesOf(base64).buffer : null;
    },

    /**
     * @param {string} name
     * @param {string} json
     * @returns {Promise<[string, number]>} The reply's JSON, and how many buffers it has.
     */
    async command(name, json) {
      const buffers = await Promise.all(uploads.map((pieces) => new Blob(pieces).arrayBuffer()));
      uploads = [];
      results = [];
      const reply = await channel.call(name, JSON.parse(json), buffers);
      results = reply.buffers;
      return [reply.json, results.length];
    },

    /** One of the last command's buffers. @param {number} index */
    result(index) {
      return new Blob([results[index]]);
    },
  };
}
