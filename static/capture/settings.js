// The settings, from `playgroundCaptureOptions` or else from the script tag's data- attributes.

/**
 * Nothing but data, so that a worker can be given them.
 * @typedef {object} Settings
 * @property {{name: string} | null} profile The device to emulate.
 * @property {Record<string, any>} flags
 * @property {number} kernels After how many to stop.
 * @property {number} budgetMegabytes
 * @property {boolean} button
 * @property {boolean} shim
 * @property {boolean} software Whether tf.js gets a software renderer, which it would decline.
 * @property {boolean} workers Whether to enter every worker, and not only where it is harmless.
 * @property {string | null} release For a tf.js whose version no global shows.
 */

/** @type {Settings} */
const DEFAULTS = {
  profile: null,
  flags: {},
  kernels: BUILD.maxSteps,
  budgetMegabytes: 256,
  button: true,
  shim: false,
  software: false,
  workers: false,
  release: null,
};

/** Throws for a setting that makes no sense. @returns {Settings} */
export function readSettings() {
  const options = /** @type {any} */ (self).playgroundCaptureOptions ?? {};
  /** @type {any} */
  const settings = {};
  Object.keys(DEFAULTS).forEach((name) => {
    const fallback = /** @type {any} */ (DEFAULTS)[name];
    const value = (settings[name] = options[name] ?? attribute(name) ?? fallback);
    const isSound = typeof value === typeof fallback && (typeof value !== "number" || value > 0);
    if (fallback !== null && !isSound) {
      throw new Error(`its setting ${name} cannot be ${JSON.stringify(value)}`);
    }
  });
  settings.profile = profileOf(settings.profile);
  return settings;
}

/** `budgetMegabytes` is `data-budget-megabytes`. @param {string} name */
function attribute(name) {
  const dashed = name.replace(/[A-Z]/g, "-$&").toLowerCase();
  const text = self.document?.currentScript?.getAttribute(`data-${dashed}`);
  if (text === "") return true;
  try {
    return JSON.parse(text ?? "null");
  } catch {
    return text;
  }
}

/** @param {any} given A profile, or the name of a built-in one. */
function profileOf(given) {
  const names = Object.keys(BUILD.profiles);
  if (given !== null && typeof given !== "object" && names.indexOf(given) < 0) {
    throw new Error(`there is no profile "${given}": choose from ${names.join(", ")}`);
  }
  const profile = typeof given === "string" ? BUILD.profiles[given] : given;
  const hasLimits = Object.keys(profile ?? {}).some((key) => key !== "name");
  return hasLimits ? { name: "custom", ...profile } : null;
}
