// Files into the page, by the Open button or by dropping, and out of it.

import { button, element, provide } from "./dom.js";
import { causeOf, toast } from "./status.js";

const MAX_BYTES = 2 ** 30;
const DOWNLOAD_MILLISECONDS = 60_000;

/** @param {(names: string[], buffers: ArrayBuffer[]) => Promise<void>} onFiles */
export function setUpFiles(onFiles) {
  /** @param {Promise<[string, File][]>} listing */
  async function deliver(listing) {
    try {
      const files = await listing;
      if (files.reduce((sum, [, file]) => sum + file.size, 0) > MAX_BYTES) {
        throw new Error("it is past the limit of 1 GB");
      }
      const buffers = await Promise.all(files.map(([, file]) => file.arrayBuffer()));
      if (files.length) await onFiles(files.map(([name]) => name), buffers);
    } catch (error) {
      toast(`That could not be read: ${causeOf(error)}`);
    }
  }

  const picker = /** @type {HTMLInputElement} */ (element("files"));
  /** @param {{folder: boolean}} what */
  function pick({ folder }) {
    picker.webkitdirectory = folder;
    picker.click();
  }
  button("open").onclick = () => pick({ folder: false });
  provide("pick", pick);
  picker.onchange = () => {
    const files = [...(picker.files ?? [])];
    deliver(Promise.resolve(files.map((file) => [file.webkitRelativePath || file.name, file])));
    picker.value = "";
  };

  /** @param {DragEvent} event */
  function onDrag(event) {
    if (!event.dataTransfer?.types.includes("Files")) return;
    // Caught on the way down, before an editor pastes the file's text into itself.
    event.preventDefault();
    event.stopPropagation();
    // A leave that is only into another element is followed at once by `dragover`.
    document.documentElement.toggleAttribute("data-dragging", event.type === "dragover");
    if (event.type !== "drop") return;
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    deliver(Promise.all(items.map(listItem)).then((lists) => lists.flat()));
  }
  addEventListener("dragover", onDrag, true);
  addEventListener("dragleave", onDrag, true);
  addEventListener("drop", onDrag, true);

  provide("download", ({ name }, buffers) => {
    const href = URL.createObjectURL(new Blob(buffers, { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MILLISECONDS);
  });
}

/**
 * @param {DataTransferItem} item
 * @returns {Promise<[string, File][]>}
 */
async function listItem(item) {
  const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
  if (entry?.isDirectory) return listEntry(entry);
  return file ? [[file.name, file]] : [];
}

/**
 * @param {any} entry A file or a folder.
 * @returns {Promise<[string, File][]>}
 */
async function listEntry(entry) {
  if (entry.isFile) {
    return [[entry.fullPath.slice(1), await new Promise((...settle) => entry.file(...settle))]];
  }
  const reader = entry.createReader();
  const files = [];
  for (;;) {
    const batch = await new Promise((...settle) => reader.readEntries(...settle));
    if (!batch.length) return files;
    for (const child of batch) files.push(...(await listEntry(child)));
  }
}
