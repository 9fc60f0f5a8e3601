// What the page says about itself: on <html>, and in the banner around the verdict.

import { button, element } from "./dom.js";

const TOAST_MILLISECONDS = 4000;
const MILLISECONDS_A_CHARACTER = 60;
const MUCH_MEMORY_BYTES = 5e8;
const root = document.documentElement;
let toastTimer = 0;

/**
 * @param {"running" | "done"} state
 * @param {string | null} verdict
 */
export function showState(state, verdict) {
  root.dataset.state = state;
  if (verdict) root.dataset.verdict = verdict;
  else delete root.dataset.verdict;
  button("stop").disabled = state !== "running";
  showProgress({ text: "", fraction: null });
}

/** Resolves when nothing is loading or running. */
export async function untilDone() {
  while (root.dataset.state !== "done") {
    await new Promise((resolve) => {
      const observer = new MutationObserver(() => resolve(observer.disconnect()));
      observer.observe(root, { attributeFilter: ["data-state"] });
    });
  }
}

/** @param {boolean} isUp Whether Python is. */
export function enableActions(isUp) {
  for (const id of ["run", "save", "copy"]) button(id).disabled = !isUp;
}

/** @param {{text: string, fraction: number | null}} progress */
export function showProgress({ text, fraction }) {
  element(root.dataset.state === "loading" ? "loading" : "activity").textContent = text;
  if (fraction === null) element("progress").removeAttribute("value");
  else element("progress").setAttribute("value", String(fraction));
}

/** @param {string} text Trouble that Restart gets out of; empty when it is over. */
export function showNotice(text) {
  const notice = element("notice");
  /** @type {Element} */ (notice.firstElementChild).textContent = text;
  notice.hidden = !text;
}

/**
 * WebAssembly never gives memory back. A restart loses the tools' results, so the user decides.
 * @param {number} bytes What Python has taken.
 */
export function showMemory(bytes) {
  button("free").hidden = bytes < MUCH_MEMORY_BYTES;
  button("free").textContent = `Free ${(bytes / 1e9).toFixed(1)} GB`;
}

/** The last line, since the message may be a traceback. @param {Error} error */
export function causeOf(error) {
  return error.message.trim().split("\n").pop();
}

/** @param {Error} error */
export function showCrash(error) {
  showNotice(`The playground's Python stopped (${causeOf(error)}). Your script is kept.`);
  showState("done", "engine-error");
  root.dataset.crashed = "";
  enableActions(false);
}

/** @param {string} text */
export function toast(text) {
  element("toast").textContent = text;
  clearTimeout(toastTimer);
  const reading = Math.max(TOAST_MILLISECONDS, text.length * MILLISECONDS_A_CHARACTER);
  toastTimer = setTimeout(() => (element("toast").textContent = ""), reading);
}

/**
 * @param {string} text
 * @param {string} noun What it is, with a capital.
 */
export async function copy(text, noun) {
  try {
    await navigator.clipboard.writeText(text);
    toast(`${noun} copied`);
  } catch {
    prompt(`Copy this ${noun.toLowerCase()}:`, text);
  }
}
