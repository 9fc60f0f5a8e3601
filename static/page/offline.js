// Sets up `service-worker.js`. `<html data-offline>` says that the next visit needs no network.

import { untilDone } from "./status.js";

/** @param {import("./channel.js").Channel} channel */
export async function prepareForOffline(channel) {
  try {
    // Until then, the visitor needs the network and the CPU more.
    await untilDone();
    await channel.call("keepDownloads");
    const registration = await navigator.serviceWorker.register("service-worker.js");
    // With no network this fails, and the build that is kept stays.
    if (!registration.installing) await registration.update().catch(() => {});
    const worker = registration.installing ?? registration.waiting ?? registration.active;
    if (!worker || !(await activation(worker))) return;
    await keepUsedReleases();
    document.documentElement.toggleAttribute("data-offline", true);
  } catch {
    // Private windows and hosts without HTTPS have no service workers. The page does without.
  }
}

/** @param {ServiceWorker} worker @returns {Promise<boolean>} False if it failed to install. */
async function activation(worker) {
  while (worker.state !== "activated" && worker.state !== "redundant") {
    await new Promise((resolve) => worker.addEventListener("statechange", resolve, { once: true }));
  }
  return worker.state === "activated";
}

/** Those that loaded before there was a service worker to see them. */
function keepUsedReleases() {
  const resources = performance.getEntriesByType("resource");
  const missed = resources.filter(
    (entry) => entry.name.includes("/releases/") && !(/** @type {any} */ (entry).workerStart),
  );
  return Promise.all(missed.map(({ name }) => fetch(name)));
}
