// Keeps the site for a visit with no network. While there is one, the host has the last word.

import { openStore } from "./store.js";

/**
 * Each file of this build, with an address that changes when it does. The build defines it.
 * @type {Record<string, string>}
 */
const ADDRESSES = /** @type {any} */ (self).ADDRESSES;
const INDEX = "index.html";
// A release is kept once it has been used, and from one build to the next.
const RELEASE = /^\w+\/releases\/[^/]+\/[^/]+\.(m?js|wasm)$/;
const FETCH_RELEASE = /^\w+\/fetch$/;
const PATIENCE_MILLISECONDS = 4000;

const worker = /** @type {any} */ (self);
const { scope } = worker.registration;

/** @param {string} address */
const absolute = (address) => new URL(address, scope).href;
/** @param {string} url */
const nameOf = (url) => decodeURI(url.slice(scope.length).replace(/[?#].*/s, "")) || INDEX;
const current = new Set(Object.values(ADDRESSES).map(absolute));

/** If one file fails, so does the install, and the build before stays whole and in use. */
async function keepBuild() {
  const store = await openStore(scope);
  const keep = async (/** @type {string} */ url) => {
    if (await store.match(url)) return;
    const response = await fetch(url);
    if (!response.ok) throw new Error(`${url}: HTTP ${response.status}`);
    // A host may redirect index.html to its folder, and no page loads from a redirected response.
    await store.put(url, new Response(response.body, response));
  };
  await Promise.all([...current].map(keep));
  await worker.skipWaiting();
}

async function dropOtherBuilds() {
  const store = await openStore(scope);
  for (const { url } of await store.keys()) {
    if (!current.has(url) && !RELEASE.test(nameOf(url))) await store.delete(url);
  }
  await worker.clients.claim();
}

/** @param {string} url */
async function kept(url) {
  return (await openStore(scope).catch(() => null))?.match(url, { ignoreVary: true });
}

/** @param {Request} request @param {string} url Where it is kept. */
async function hostFirst(request, url) {
  const fresh = fetch(request, { cache: "no-cache" });
  const tooLate = new Promise((resolve) => setTimeout(resolve, PATIENCE_MILLISECONDS));
  const response = await Promise.race([fresh.catch(() => null), tooLate]);
  return response && response.status < 500 ? response : ((await kept(url)) ?? fresh);
}

/** @param {Request} request @param {string} url Where it is kept. */
async function release(request, url) {
  const found = await kept(url);
  if (found) return found;
  const response = await fetch(request);
  if (response.ok && /javascript|wasm/.test(response.headers.get("Content-Type") ?? "")) {
    const copy = response.clone();
    // A full disk must not fail the run.
    await openStore(scope)
      .then((store) => store.put(url, copy))
      .catch(() => {});
  }
  return response;
}

/** What `playground serve` fetches for the page is kept beside the shipped releases. */
async function fetchedRelease(/** @type {Request} */ request) {
  const { version, file } = await request.clone().json();
  const path = [version, file].map(encodeURIComponent).join("/");
  return release(request, new URL(`releases/${path}`, request.url).href);
}

/** @param {Request} request @returns {Promise<Response> | null} Null leaves it to the browser. */
function answer(request) {
  const { url, method } = request;
  if (!url.startsWith(scope)) return null;
  const name = nameOf(url);
  if (method === "POST" && FETCH_RELEASE.test(name)) return fetchedRelease(request);
  if (method !== "GET") return null;
  if (RELEASE.test(name)) return release(request, absolute(name));
  if (current.has(url) && name !== INDEX) return kept(url).then((found) => found ?? fetch(request));
  const isOfAnotherBuild = name !== INDEX && new URL(url).searchParams.has("v");
  if (isOfAnotherBuild || !Object.hasOwn(ADDRESSES, name)) return null;
  return hostFirst(request, absolute(ADDRESSES[name]));
}

worker.oninstall = (/** @type {any} */ event) => event.waitUntil(keepBuild());
worker.onactivate = (/** @type {any} */ event) => event.waitUntil(dropOtherBuilds());
worker.onfetch = (/** @type {any} */ event) => {
  const response = answer(event.request);
  if (response) event.respondWith(response);
};
