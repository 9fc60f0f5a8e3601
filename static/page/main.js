// The page's entry point. With `?headless` it is the command line's runtime, and shows nothing.

import { Channel } from "./channel.js";
import { element } from "./dom.js";
import { exposeHeadless } from "./headless.js";
import { prepareForOffline } from "./offline.js";
import { startShell } from "./shell.js";
import { showCrash } from "./status.js";

self.Playground ??= { services: {} };

if (!document.documentElement.hasAttribute("data-unsupported")) {
  const manifest = JSON.parse(element("manifest").textContent ?? "");
  const headless = new URLSearchParams(location.search).has("headless");
  const channel = new Channel(manifest.worker, showCrash);
  const started = channel.call("start", {
    base: document.baseURI,
    pyodide: manifest.pyodide,
    bundles: manifest.bundles,
    paneBundles: headless ? [] : manifest.paneBundles,
    headless,
  });
  if (headless) {
    exposeHeadless(channel, started);
  } else {
    startShell(channel, started, manifest).then(() => prepareForOffline(channel), showCrash);
  }
  started.catch(Playground.offerMeasurement);
  requestAnimationFrame(() => setTimeout(warmUpWebGL));
}

/** Making a context and trying its formats takes a while, and the page is idle as Python loads. */
function warmUpWebGL() {
  try {
    Playground.runner.gpuFor({ name: "native" }, null);
  } catch {
    // The first run meets the same trouble, and explains it.
  }
}
