// The lines between the panes, which a pointer or the arrow keys move. Each sets a CSS property.

import { load, store } from "./storage.js";

const KEY_STEP_PERCENT = 2;

export function setUpSplitters() {
  for (const splitter of document.querySelectorAll(".splitter")) {
    setUp(/** @type {HTMLElement} */ (splitter));
  }
}

/**
 * Its value is the share of the page that the pane of its `aria-controls` takes.
 * @param {HTMLElement} splitter
 */
function setUp(splitter) {
  const main = /** @type {HTMLElement} */ (splitter.parentElement);
  const { property = "", side } = splitter.dataset;
  const [least, usual, most] = [splitter.ariaValueMin, splitter.ariaValueNow, splitter.ariaValueMax]
    .map(Number);

  /** @param {number} percent */
  function move(percent) {
    const value = Math.round(Math.min(Math.max(percent, least), most) * 10) / 10;
    splitter.ariaValueNow = String(value);
    main.style.setProperty(property, `${value}%`);
  }
  const keep = () => store("localStorage", property, Number(splitter.ariaValueNow));

  splitter.onpointerdown = (event) => {
    event.preventDefault();
    splitter.setPointerCapture(event.pointerId);
  };
  splitter.onpointermove = ({ pointerId, clientX, clientY }) => {
    if (!splitter.hasPointerCapture(pointerId)) return;
    const { left, right, bottom, width, height } = main.getBoundingClientRect();
    const across = side === "left" ? clientX - left : right - clientX;
    move(100 * (side === "bottom" ? (bottom - clientY) / height : across / width));
  };
  splitter.onpointerup = keep;
  splitter.ondblclick = () => {
    move(usual);
    keep();
  };
  splitter.onkeydown = (event) => {
    const direction = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
    if (!direction) return;
    event.preventDefault();
    move(Number(splitter.ariaValueNow) + direction * KEY_STEP_PERCENT * (side === "left" ? 1 : -1));
    keep();
  };
  move(Number(load("localStorage", property)) || usual);
}
