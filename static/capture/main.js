// capture.js: records the tf.js of someone else's app. See docs/capture.md.
// Until it meets tf.js it uses no more than ES5 and WeakMap, since the app may bring the rest.

import "../es5/device/wrapper.js";
import "../es5/device/textures.js";
import "../es5/device/shaders.js";
import "../es5/device/halves.js";
import "../es5/device/preprocessor.js";
import "../es5/device/operations.js";
import "../es5/device/constant-folding.js";
import "../es5/device/literals.js";
import "../es5/device/measure.js";
import "../es5/runner/programs.js";
import "../es5/runner/textures.js";
import "../es5/runner/spares.js";
import "../es5/runner/gpu.js";
import "../es5/runner/runner.js";
import "../frame/recorder.js";
import "../frame/program-cache.js";
import "../frame/webgpu.js";
import "../frame/stores.js";
import "../frame/release.js";
import { showButton } from "./button.js";
import { Capture } from "./capture.js";
import { readSettings } from "./settings.js";

/** @type {any} */
const scope = self;

if (!scope.playgroundCapture) {
  const settings = readSettings();
  const capture = new Capture(settings);
  scope.playgroundCapture = { stop: () => capture.stop(), status: () => capture.status() };
  if (settings.button && scope.document) showButton(capture);
}
