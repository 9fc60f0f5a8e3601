// What must work before Python is up and after it has died: the script, the address and the draft.
// `playground/app/ui/shell.py` is its peer.

import { button, element, provide } from "./dom.js";
import { findDraft, newDraft, peekLink, saveDraft } from "./draft.js";
import { setUpFiles } from "./files.js";
import { presentEntry, storedHistory, writeHistory } from "./history.js";
import { showPanes } from "./panes.js";
import { setUpShelf } from "./shelf.js";
import { setUpSplitters } from "./splitters.js";
import {
  copy,
  enableActions,
  showMemory,
  showNotice,
  showProgress,
  showState,
  toast,
  untilDone,
} from "./status.js";
import { setUpTheme } from "./theme.js";
import { ScriptEditor } from "./views/script-editor.js";
import { Welcome } from "./welcome.js";

const TYPING_PAUSE_MILLISECONDS = 120;
const STOP_PATIENCE_MILLISECONDS = 1500;
// Loading the panes would hold up the first verdict, so they wait for it, but only so long.
const PANES_PATIENCE_MILLISECONDS = 3000;

/**
 * @param {import("./channel.js").Channel} channel
 * @param {Promise<unknown>} started
 * @param {import("./welcome.js").FirstScreen & {paneScripts: string[]}} manifest
 */
export async function startShell(channel, started, manifest) {
  provide("loading", showProgress);
  provide("progress", showProgress);
  provide("toast", ({ text }) => toast(text));
  provide("tool", ({ title, purpose }) => {
    document.documentElement.toggleAttribute("data-tool", title !== null);
    element("tool-title").textContent = title;
    element("tool-purpose").textContent = purpose;
  });
  provide("verdict", ({ markup }) => void (element("verdict").innerHTML = markup));
  provide("pasted", ({ only }) => document.documentElement.toggleAttribute("data-pasted", only));
  button("restart").onclick = button("free").onclick = () => location.reload();
  setUpTheme();
  setUpSplitters();
  setUpShelf();

  const link = location.hash;
  const found = findDraft(link, presentEntry()?.key);
  const draft = found?.draft ?? (await draftAt(link, manifest.example));
  const shell = new Shell(channel, draft, found?.written ?? false, manifest);
  const loading = load();
  // Reading a file takes libraries that come with the panes, so one that is early waits for them.
  setUpFiles(async (names, buffers) => {
    if (!("panes" in document.documentElement.dataset)) toast("It opens once the page has loaded.");
    await loading;
    await shell.sendFiles(names, buffers);
  });
  await loading;

  async function load() {
    await started;
    await channel.call("ui.start");
    shell.connect(found !== null);
    const patience = new Promise((resolve) => setTimeout(resolve, PANES_PATIENCE_MILLISECONDS));
    await Promise.race([untilDone(), patience]);
    await showPanes(channel, manifest.paneScripts);
  }
}

/**
 * What to show at an address while Python loads.
 * @param {string} link
 * @param {string} sample
 */
async function draftAt(link, sample) {
  const linked = link ? await peekLink(link) : null;
  return newDraft(linked ?? findDraft("")?.draft.repro ?? { source: sample }, link);
}

class Shell {
  #channel;
  #editor;
  #welcome;
  #draft;
  /** Whether the user has changed the draft since it was opened. */
  #written;
  #warnedOfStorage = false;
  #connected = false;
  /** Counts the user's edits and moves. Python's answers to earlier ones are stale. */
  #revision = 0;
  /** The revision of the last move through the history. */
  #movedAt = 0;
  #typingTimer = 0;
  #lastEditTime = -Infinity;

  /**
   * @param {import("./channel.js").Channel} channel
   * @param {import("./draft.js").Draft} draft
   * @param {boolean} written
   * @param {import("./welcome.js").FirstScreen} firstScreen
   */
  constructor(channel, draft, written, firstScreen) {
    this.#channel = channel;
    this.#draft = draft;
    this.#written = written;
    this.#editor = new ScriptEditor(element("script"), draft.repro.source, () => this.#onEdit());
    this.#welcome = new Welcome(firstScreen, this.#editor);
    addEventListener("popstate", () => this.#navigate(firstScreen.example));

    provide("document", (message) => this.#onDocument(message));
    provide("status", (message) => this.#onStatus(message));
    provide("completions", (ops) => this.#editor.setCompletions(ops));
    provide("highlight", ({ line }) => this.#editor.highlight(line));
    provide("reveal", ({ line }) => this.#editor.reveal(line));
    provide("closeTool", () => { this.#send("ui.close"); });
  }

  /** @param {boolean} restored Whether the draft came from storage. */
  connect(restored) {
    this.#connected = true;
    enableActions(true);
    button("run").onclick = () => this.#run();
    button("stop").onclick = () => this.#stop();
    button("save").onclick = () => this.#send("ui.save");
    button("copy").onclick = () => this.#copyLink();
    button("close").onclick = () => this.#send("ui.close");
    element("verdict").onclick = ({ target }) => {
      if (target instanceof HTMLButtonElement) this.#send("ui.banner", { ...target.dataset });
    };
    addEventListener("keydown", (event) => this.#onKey(event), true);
    // As it bubbles, so that an editor may first close its own pop-up.
    addEventListener("keydown", ({ key, defaultPrevented }) => {
      if (key === "Escape" && !defaultPrevented && this.#live) this.#send("ui.close");
    });

    const moved = location.hash !== this.#draft.link;
    const useDraft = !moved && (restored || this.#written || !(location.hash || presentEntry()));
    this.#open({ draft: useDraft ? this.#draft : null, history: storedHistory() });
  }

  /**
   * @param {string[]} names
   * @param {ArrayBuffer[]} buffers
   */
  async sendFiles(names, buffers) {
    if (!this.#live) throw new Error("Python has stopped");
    this.#begin();
    await this.#send("ui.files", { names }, buffers);
  }

  get #live() {
    return this.#connected && !this.#channel.crashed;
  }

  /**
   * Text that is waiting out the typing pause goes first.
   * @param {string} method
   * @param {object} payload
   * @param {ArrayBuffer[]} buffers
   */
  #send(method, payload = {}, buffers = []) {
    if (this.#typingTimer) this.#sendEdit();
    return this.#channel.call(method, { revision: this.#revision, ...payload }, buffers);
  }

  #sendEdit() {
    clearTimeout(this.#typingTimer);
    this.#typingTimer = 0;
    if (this.#live) this.#send("ui.edit", { source: this.#editor.text });
  }

  #onEdit() {
    this.#welcome.dismiss();
    this.#revision++;
    this.#written = true;
    // Text typed while the page loads has had no run to fail in.
    const finished = !this.#connected;
    const { repro, heard = repro.source } = this.#draft;
    this.#save({ repro: { ...repro, source: this.#editor.text }, heard, finished });
    if (!this.#live) return;
    showState("running", null);
    clearTimeout(this.#typingTimer);
    // A change on its own runs at once. Only a burst of them waits for its end.
    const inBurst = performance.now() - this.#lastEditTime < TYPING_PAUSE_MILLISECONDS;
    this.#lastEditTime = performance.now();
    if (inBurst) this.#typingTimer = setTimeout(() => this.#sendEdit(), TYPING_PAUSE_MILLISECONDS);
    else this.#sendEdit();
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    event.stopPropagation();
    this.#run();
  }

  #run() {
    if (!this.#live) return;
    this.#welcome.dismiss();
    this.#begin();
    this.#send("ui.run");
  }

  /** From here on, only what Python says of the next request counts. */
  #begin() {
    if (this.#typingTimer) this.#sendEdit();
    this.#revision++;
    showState("running", null);
  }

  async #stop() {
    const stuck = "Python is busy and has not stopped yet. Restarting keeps your script.";
    const patience = setTimeout(() => showNotice(stuck), STOP_PATIENCE_MILLISECONDS);
    await this.#send("ui.stop").finally(() => clearTimeout(patience));
    showNotice("");
  }

  /** @param {string} sample */
  async #navigate(sample) {
    if (this.#channel.crashed) return location.reload();
    this.#written = false;
    if (this.#connected) return this.#open({ draft: null });
    // `connect` will open the address that it finds. Its script can be read meanwhile.
    const draft = findDraft(location.hash)?.draft ?? (await draftAt(location.hash, sample));
    if (this.#connected || draft.link !== location.hash) return;
    this.#editor.text = draft.repro.source;
    this.#draft = draft;
    this.#welcome.offer();
  }

  /** @param {object} more */
  #open(more) {
    this.#begin();
    this.#movedAt = this.#revision;
    const [entry, link, text] = [presentEntry(), location.hash, this.#editor.text];
    this.#send("ui.open", { entry, link, text, ...more });
  }

  async #copyLink() {
    const { payload } = await this.#send("ui.link");
    if (payload.error) return toast(payload.error);
    await copy(self.Playground.publicAddress() + payload.link, "Link");
  }

  /**
   * @param {{revision: number, stored: {repro: import("./draft.js").Fields}, link: string | null,
   *   change: "arrived" | "opened" | "replaced" | "changed" | "amended", isSample: boolean,
   *   entries: import("./history.js").Entry[], history: unknown}} message
   */
  #onDocument({ revision, stored, link, change, isSample, entries, history }) {
    // It is on the shelf, and comes into the browser's history with the next change.
    if (revision < this.#movedAt) return;
    const { repro } = stored;
    if (revision === this.#revision) this.#editor.text = repro.source;
    // On a phone, the click may have been far below the verdict.
    if (change === "opened") scrollTo(0, 0);
    if (change === "arrived" && isSample) this.#welcome.offer();
    else if (change !== "amended") this.#welcome.dismiss();
    if (change === "changed" || change === "replaced") this.#written = true;
    else if (change === "opened") this.#written = false;
    writeHistory(entries, link, history);
    const source = this.#editor.text;
    const heard = revision === this.#revision ? undefined : repro.source;
    const { finished } = this.#draft;
    this.#draft = { ...newDraft(repro, location.hash), ...stored, key: presentEntry()?.key };
    this.#save({ repro: { ...repro, source }, heard, finished });
  }

  /**
   * @param {{revision: number, state: "running" | "done", verdict: string | null,
   *   finished: boolean, marks: import("./views/editor.js").Mark[]}} message
   */
  #onStatus({ revision, state, verdict, finished, marks }) {
    if (revision !== this.#revision) return;
    if (state === "done") this.#editor.mark(marks);
    this.#save({ finished });
    showState(state, verdict);
    if (state !== "done") return;
    // A crash is reported where it is noticed.
    this.#channel.call("heapBytes").then(({ payload }) => showMemory(payload), () => {});
  }

  /** @param {Partial<import("./draft.js").Draft>} changes */
  #save(changes) {
    this.#draft = { ...this.#draft, ...changes };
    if (!saveDraft(this.#draft, this.#written) && !this.#warnedOfStorage) {
      this.#warnedOfStorage = true;
      toast("This browser will not keep your draft. Use Save or Copy link.");
    }
  }
}
