// Starts Python, then only carries messages between it and the page.

import { openStore } from "./store.js";

/** @typedef {{url: string, bytes: number}} Bundle */
/**
 * What index.html sends. The `bundles` give a verdict; the others are installed on request.
 * @typedef {object} Launch
 * @property {{pyodide: string, bundles: Bundle[], paneBundles: Bundle[]}} manifest
 * @property {boolean} headless
 * @property {string} base
 */

// The page listens from its first call on.
let isHeard = false;

/**
 * @param {string} kind
 * @param {number} id
 * @param {string} method
 * @param {string} json
 * @param {Uint8Array[]} views Each covers a buffer of its own.
 */
function post(kind, id, method, json, views = []) {
  const buffers = views.map((view) => view.buffer);
  self.postMessage({ kind, id, method, json, buffers }, { transfer: buffers });
}

/** @param {any} error */
function crash(error) {
  const lastLine = String(error?.message ?? error).trim().split("\n").pop();
  post("crash", 0, "", JSON.stringify(lastLine));
}

/**
 * @param {string} text
 * @param {number | null} fraction
 */
function progress(text, fraction) {
  if (isHeard) post("call", 0, "page.loading", JSON.stringify({ text, fraction }));
}

/**
 * @param {URL} url
 * @param {(bytes: number) => void} [onBytes]
 */
async function download(url, onBytes) {
  const response = await fetch(url);
  if (!response.ok || !response.body) throw new Error(`${url.pathname}: HTTP ${response.status}`);
  const counter = new TransformStream({
    transform(chunk, controller) {
      onBytes?.(chunk.length);
      controller.enqueue(chunk);
    },
  });
  return response.body.pipeThrough(counter);
}

/** @param {ReadableStream} stream */
async function unzip(stream) {
  const unzipped = stream.pipeThrough(new DecompressionStream("gzip"));
  return new Uint8Array(await new Response(unzipped).arrayBuffer());
}

/**
 * The format is described in `playground/desktop/site/python.py`. The files keep pointing into the
 * bundle's memory, which is twenty times faster than unpacking an archive.
 * @param {any} pyodide
 * @param {Uint8Array} bundle
 */
function install(pyodide, bundle) {
  let offset = bundle.indexOf("\n".charCodeAt(0)) + 1;
  const folders = new Set();
  for (const [name, size] of JSON.parse(new TextDecoder().decode(bundle.subarray(0, offset)))) {
    const path = `${pyodide._api.sitePackages}/${name}`;
    const folder = path.slice(0, path.lastIndexOf("/"));
    if (!folders.has(folder)) pyodide.FS.mkdirTree(folder);
    folders.add(folder);
    pyodide.FS.writeFile(path, bundle.subarray(offset, offset + size), { canOwn: true });
    offset += size;
  }
}

/**
 * Copies what is fetched from here on, Pyodide's own files too, so that the service worker need
 * not download it again.
 * @param {string} base
 * @returns {() => Promise<void>} Stores the copies.
 */
function copyDownloads(base) {
  const plainFetch = self.fetch;
  /** @type {Response[]} */
  const copies = [];
  self.fetch = async (...request) => {
    const response = await plainFetch(...request);
    copies.push(response.clone());
    return response;
  };
  return async () => {
    self.fetch = plainFetch;
    const store = await openStore(base);
    for (const copy of copies.splice(0)) {
      if (!(await store.match(copy.url))) await store.put(copy.url, copy);
    }
  };
}

/** @param {Launch} launch */
async function start({ manifest, headless, base }) {
  const { pyodide: folder, bundles } = manifest;
  const paneBundles = headless ? [] : manifest.paneBundles;
  const keepDownloads = headless ? null : copyDownloads(base);
  const indexURL = new URL(folder, base).href;
  const total = bundles.reduce((sum, bundle) => sum + bundle.bytes, 0);
  let loaded = 0;
  /** @param {number} bytes */
  const onBytes = (bytes) => progress("Loading Python…", (loaded += bytes) / total);
  const env = { PANEL_CDN_ROOT: "./panel/", PYTHONDONTWRITEBYTECODE: "1" };
  const [pyodide, ...archives] = await Promise.all([
    import(`${indexURL}pyodide.mjs`).then((module) => module.loadPyodide({ indexURL, env })),
    ...bundles.map((bundle) => download(new URL(bundle.url, base), onBytes).then(unzip)),
  ]);
  progress("Starting Python…", null);
  const later = Promise.all(paneBundles.map((bundle) => download(new URL(bundle.url, base))));
  pyodide._api.on_fatal = crash;
  for (const archive of archives) install(pyodide, archive);
  return {
    receive: pyodide.pyimport("playground.app.worker.main").start(post, headless),
    /** @type {Record<string, (() => Promise<unknown>) | null>} All other calls are for Python. */
    chores: {
      keepDownloads,
      async installPanes() {
        for (const stream of await later) install(pyodide, await unzip(stream));
      },
      heapBytes: async () => pyodide._module.HEAP8.length,
    },
  };
}

self.onmessage = ({ data: launch }) => {
  const starting = start(launch);
  // The page's first call hears of it.
  starting.catch(console.error);
  self.onmessage = ({ data: first }) => {
    isHeard = true;
    starting.then(({ receive, chores }) => {
      self.onmessage = ({ data: { kind, id, method, json, buffers } }) => {
        const chore = chores[method];
        if (!chore) return receive(kind, id, method, json, buffers);
        chore().then(
          (result) => post("reply", id, method, JSON.stringify(result ?? null)),
          (error) => post("error", id, method, JSON.stringify(error.message)),
        );
      };
      post("reply", first.id, first.method, "null");
    }, crash);
  };
};
