// The view of `Html` in `playground/app/ui/components.py`.

import { element } from "../dom.js";
import { copy } from "../status.js";

/** @type {CSSStyleSheet | undefined} */
let sheet;

/** Every pane is in a shadow root of its own. They share one parsed copy of the styles. */
function paneStyles() {
  if (!sheet) {
    const rules = /** @type {HTMLLinkElement} */ (element("pane-style")).sheet?.cssRules ?? [];
    sheet = new CSSStyleSheet();
    sheet.replaceSync([...rules].map((rule) => rule.cssText).join("\n"));
  }
  return sheet;
}

/** @param {{model: any, el: HTMLElement}} context */
export function renderHtml({ model, el }) {
  const root = /** @type {ShadowRoot} */ (el.getRootNode());
  root.adoptedStyleSheets = [...root.adoptedStyleSheets, paneStyles()];
  const controls = (/** @type {string} */ selector) => [
    .../** @type {NodeListOf<HTMLElement>} */ (el.querySelectorAll(selector)),
  ];

  function showMarkup() {
    const focused = /** @type {HTMLElement | null} */ (root.activeElement);
    el.innerHTML = model.markup;
    showCurrent();
    const [asking] = controls("[data-takes-focus]");
    if (asking) return asking.focus();
    if (!focused) return;
    const alike = controls("[data-action]").filter(
      ({ dataset, tagName }) => dataset.action === focused.dataset.action && tagName !== "TR",
    );
    // The value of a button such as Next changes, and its label does not.
    const same =
      alike.find((each) => !isField(each) && each.textContent === focused.textContent) ??
      alike.find(({ dataset }) => dataset.value === focused.dataset.value);
    (same ?? alike[0])?.focus({ preventScroll: true });
  }

  /** A list is one stop for Tab, and the arrow keys move within it. */
  function showCurrent() {
    for (const item of controls(".item")) {
      const current = item.dataset.value === model.current;
      item.ariaCurrent = current ? "true" : null;
      item.tabIndex = current || !model.current ? 0 : -1;
      if (current) scrollListTo(item);
    }
  }

  el.onclick = ({ target }) => {
    const code = /** @type {HTMLElement} */ (target).closest("[data-copy]");
    if (code) copy(code.getAttribute("data-copy") ?? "", "Code");
    const control = /** @type {HTMLElement} */ (target).closest("[data-action]");
    if (control instanceof HTMLElement && !isField(control)) model.send_msg({ ...control.dataset });
  };
  el.onchange = ({ target }) => {
    if (!isField(target) || !target.dataset.action) return;
    if (!target.value && target.type !== "text") return;
    const isNumber = target instanceof HTMLInputElement && target.type === "number";
    const entered = isNumber ? wholeNumber(target) : target.value;
    model.send_msg({ ...target.dataset, entered });
  };
  // A `data-filter` box narrows its pane's list without a trip to Python.
  el.addEventListener("input", ({ target }) => {
    if (!(target instanceof HTMLInputElement && target.matches("[data-filter]"))) return;
    const words = target.value.toLowerCase().split(/\s+/);
    for (const item of controls(".item")) {
      const text = item.textContent?.toLowerCase() ?? "";
      item.hidden = !words.every((word) => text.includes(word));
    }
  });
  el.onkeydown = (event) => {
    const items = controls(".item:not([hidden])");
    const index = items.indexOf(/** @type {HTMLElement} */ (event.target));
    /** @type {Record<string, number>} */
    const moves = { ArrowUp: index - 1, ArrowDown: index + 1, Home: 0, End: items.length - 1 };
    const next = index < 0 ? undefined : items[moves[event.key]];
    if (!next) return;
    event.preventDefault();
    next.focus();
    next.click();
  };
  // The findings may take some of a list's room after it has scrolled.
  const resizes = new ResizeObserver(() => {
    const current = el.querySelector(".item[aria-current]");
    if (current instanceof HTMLElement) scrollListTo(current);
  });
  model.on("current", () => resizes.observe(el));
  model.on("remove", () => resizes.disconnect());
  model.on("markup", showMarkup);
  model.on("current", showCurrent);
  showMarkup();
}

/** @param {EventTarget | null} control */
function isField(control) {
  return control instanceof HTMLInputElement || control instanceof HTMLSelectElement;
}

/** @param {HTMLInputElement} field */
function wholeNumber({ valueAsNumber, min, max }) {
  return String(Math.min(Math.max(Math.round(valueAsNumber), Number(min)), Number(max)));
}

/**
 * Not `scrollIntoView`, which on a phone would move the whole page.
 * @param {HTMLElement} item
 */
function scrollListTo(item) {
  const list = item.closest(".list");
  if (!list) return;
  const [inner, outer] = [item.getBoundingClientRect(), list.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.bottom) {
    list.scrollTop += inner.top - outer.top - outer.height / 2;
  }
}
