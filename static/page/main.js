// The page's entry point. With `?headless` it is the command line's runtime, and shows nothing.

import { Channel } from "./channel.js";
import { exposeHeadless } from "./headless.js";
import { prepareForOffline } from "./offline.js";
import { startShell } from "./shell.js";
import { showCrash } from "./status.js";

self.Playground ??= { services: {} };

if (!document.documentElement.hasAttribute("data-unsupported")) {
  // index.html has made these.
  const { launch, worker } = /** @type {any} */ (self);
  const { manifest, headless } = launch;
  const channel = new Channel(worker, showCrash);
  if (launch.hasFailed) channel.fail();
  const started = channel.call("start");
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
