// The Save capture button. Its styles are inline, which a content policy allows from a script.

const FILE_NAME = "app.capture";
const NOTICE = "The file holds this app's model and the picture that it was given. " +
  "Nothing is sent anywhere.";
const NOTHING_YET = "Nothing is recorded yet. Use the app until it goes wrong, then tap again.";
const RESET = "all:initial;display:block;box-sizing:border-box;color:#fff;";
const STYLES = {
  div: "position:fixed;right:8px;bottom:8px;z-index:2147483647;width:190px;padding:8px;" +
    "border-radius:8px;background:#1f2933",
  button: "width:100%;padding:12px 0;border:0;border-radius:6px;background:#1a63d6;" +
    "font:bold 15px sans-serif;text-align:center;cursor:pointer;outline:revert",
  p: "margin:6px 0 0;font:12px/1.3 sans-serif",
  a: "margin-top:6px;font:12px/1.3 sans-serif;text-decoration:underline;cursor:pointer;" +
    "outline:revert",
};

/** @param {import("./capture.js").Capture} capture */
export function showButton(capture) {
  if (document.body) return addButton(capture);
  document.addEventListener("DOMContentLoaded", () => document.body && addButton(capture));
}

/** @template {keyof STYLES} T @param {Element} parent @param {T} tag */
function add(parent, tag, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.style.cssText = RESET + STYLES[tag];
  element.textContent = text;
  return element;
}

/** @param {import("./capture.js").Capture} capture */
function addButton(capture) {
  // Beside the body, whose content the app may replace.
  const box = add(document.documentElement, "div");
  const button = add(box, "button", "Save capture");
  add(box, "p", NOTICE);
  const progress = add(box, "p");
  progress.setAttribute("role", "status");
  /** @type {HTMLAnchorElement | undefined} */
  let link;

  /** Some browsers save only on a tap, so the link stays. @param {Blob} file */
  function offer(file) {
    progress.textContent = `Recording has stopped. The file has ${sizeText(file.size)}.`;
    link ??= Object.assign(add(box, "a", "If nothing was saved, tap here."), {
      href: URL.createObjectURL(file),
      download: FILE_NAME,
    });
    link.click();
  }

  box.addEventListener("click", (event) => event.stopPropagation());
  button.addEventListener("click", () => {
    const { kernels, stopped } = capture.status();
    // A second tap saves all the same: the device alone may explain why nothing ran.
    if (!kernels && !stopped && progress.textContent !== NOTHING_YET) {
      progress.textContent = NOTHING_YET;
      return;
    }
    progress.textContent = "Making the file…";
    button.disabled = true;
    capture.stop().then(offer, (error) => {
      progress.textContent = `The file could not be made: ${Playground.tfjs.messageOf(error)}`;
    }).then(() => (button.disabled = false));
  });
}

/** @param {number} bytes */
const sizeText = (bytes) => `${Math.max(bytes / 2 ** 20, 0.1).toFixed(1)} MB`;
