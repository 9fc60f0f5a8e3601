// The first screen: what the playground is for, and real faults to open.

import { button, element } from "./dom.js";

/**
 * As `first_screen` in `playground/app/ui/gallery.py` gives it.
 * @typedef {object} FirstScreen
 * @property {string} example The sample's script.
 * @property {string} home Its link.
 * @property {{title: string, shows: string, places: string[], link: string}[]} faults
 */

export class Welcome {
  #sample;
  #editor;

  /**
   * @param {FirstScreen} screen
   * @param {import("./views/script-editor.js").ScriptEditor} editor
   */
  constructor({ example, home, faults }, editor) {
    this.#sample = example;
    this.#editor = editor;
    element("home").setAttribute("href", home);
    element("faults").append(...faults.map(card));
    // On a phone, the verdict will be above where the card was.
    element("faults").onclick = () => scrollTo(0, 0);
    button("browse").onclick = () => button("open").click();
    button("blank").onclick = () => editor.overwrite("");
    addEventListener("paste", (event) => this.#onPaste(event), true);
    this.offer();
  }

  /** Show it, if the sample is in the editor. */
  offer() {
    document.documentElement.toggleAttribute("data-welcome", this.#editor.text === this.#sample);
  }

  dismiss() {
    document.documentElement.removeAttribute("data-welcome");
  }

  /**
   * With no work to lose, a paste need not find the editor first, nor select the sample.
   * @param {ClipboardEvent} event
   */
  #onPaste(event) {
    const text = event.clipboardData?.getData("text/plain");
    if (!text || !["", this.#sample].includes(this.#editor.text)) return;
    const fields = "input, textarea, [contenteditable][aria-label=Shader]";
    if (event.composedPath().some((at) => at instanceof Element && at.matches(fields))) return;
    event.preventDefault();
    event.stopPropagation();
    this.#editor.overwrite(text);
  }
}

/** @param {FirstScreen["faults"][number]} fault */
function card({ title, shows, places, link }) {
  const anchor = Object.assign(document.createElement("a"), { href: link });
  anchor.append(
    Object.assign(document.createElement("b"), { textContent: title }),
    Object.assign(document.createElement("span"), { textContent: shows }),
    Object.assign(document.createElement("small"), { textContent: places.join(" on ") }),
  );
  return anchor;
}
