// Keeps the documents of the history, and their tensors and files, in IndexedDB.
// `playground/app/ui/shelf.py` decides what a record holds.

import { provide } from "./dom.js";
import { toast } from "./status.js";
import { key as siteKey } from "./storage.js";

// Past either, the records that were used longest ago go at the next visit.
const MOST_BYTES = 2 ** 31;
const MOST_RECORDS = 2000;

/** @typedef {{value: unknown, buffers: ArrayBuffer[]}} Shelved */

/**
 * What is being written, and what the browser would not take. That lasts until a reload.
 * @type {Map<string, Shelved>}
 */
const unwritten = new Map();
let hasWarned = false;

export function setUpShelf() {
  const database = open();
  database.then(prune).catch(() => {});
  provide("keep", ({ key, value, needs }, buffers) => {
    keep(database, key, { value, buffers }, needs);
  });
  Playground.services["page.recall"] = async (/** @type {{key: string}} */ { key }) => {
    const record = unwritten.get(key) ?? (await read(database, key));
    // Copies, since buffers move to the worker.
    const buffers = record?.buffers.map((buffer) => buffer.slice(0)) ?? [];
    return { payload: record?.value ?? null, buffers };
  };
}

/** @returns {Promise<IDBDatabase>} */
async function open() {
  const request = indexedDB.open(siteKey("shelf"), 1);
  request.onupgradeneeded = () => {
    request.result.createObjectStore("records");
    // Apart from the records, so that noting a use does not write a model again.
    request.result.createObjectStore("uses", { keyPath: "key" });
  };
  return answer(request);
}

/**
 * @param {Promise<IDBDatabase>} database
 * @param {string} key
 * @param {Shelved} record
 * @param {string[]} needs The keys of the records that it refers to.
 */
async function keep(database, key, record, needs) {
  unwritten.set(key, record);
  try {
    const transaction = (await database).transaction(["records", "uses"], "readwrite");
    const [uses, time] = [transaction.objectStore("uses"), Date.now()];
    const text = JSON.stringify(record.value);
    const bytes = record.buffers.reduce((sum, { byteLength }) => sum + byteLength, text.length);
    transaction.objectStore("records").put(record, key);
    uses.put({ key, time, bytes });
    for (const use of needs.map((needed) => uses.get(needed))) {
      use.onsuccess = () => use.result && uses.put({ ...use.result, time });
    }
    await new Promise((resolve, reject) => {
      Object.assign(transaction, { oncomplete: resolve, onabort: reject });
    });
    if (unwritten.get(key) === record) unwritten.delete(key);
  } catch {
    if (hasWarned || !record.buffers.length) return;
    hasWarned = true;
    toast("This browser will not keep these files past a reload. Use Save.");
  }
}

/**
 * @param {Promise<IDBDatabase>} database
 * @param {string} key
 * @returns {Promise<Shelved | undefined>}
 */
async function read(database, key) {
  try {
    return await answer((await database).transaction("records").objectStore("records").get(key));
  } catch {
    return undefined;
  }
}

/** @param {IDBDatabase} database */
async function prune(database) {
  const transaction = database.transaction(["records", "uses"], "readwrite");
  /** @type {{key: string, time: number, bytes: number}[]} */
  const uses = await answer(transaction.objectStore("uses").getAll());
  let total = 0;
  uses.sort((a, b) => b.time - a.time).forEach(({ key, bytes }, rank) => {
    total += bytes;
    if (total <= MOST_BYTES && rank < MOST_RECORDS) return;
    for (const store of ["records", "uses"]) transaction.objectStore(store).delete(key);
  });
}

/** @param {IDBRequest} request */
function answer(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}
