// Keeps what a program prints.

import { isTensor } from "../recorder/ledger.js";

const MAX_LINES = 500;
const MAX_LINE_LENGTH = 2000;
const MAX_ITEMS = 100;
const MAX_DEPTH = 3;

/**
 * @param {() => boolean} isQuiet tf.js prints whole shaders when one fails.
 * @param {(error: Error) => void} onError
 */
export function captureConsole(isQuiet, onError) {
  /** @type {string[]} */
  const lines = [];
  const log = (/** @type {unknown[]} */ ...values) => {
    if (isQuiet() || lines.length > MAX_LINES) return;
    values.filter((value) => value instanceof Error).forEach(onError);
    const text = values.map((value) => (typeof value === "string" ? value : show(value))).join(" ");
    const line = text.length > MAX_LINE_LENGTH ? `${text.slice(0, MAX_LINE_LENGTH)}…` : text;
    lines.push(lines.length < MAX_LINES ? line : `… only the first ${MAX_LINES} lines are kept.`);
  };
  for (const name of ["log", "info", "warn", "error", "debug", "dir", "table"]) {
    Reflect.set(console, name, log);
  }
  Object.assign(self, { alert: log, print: log });
  return lines;
}

/** As a console shows it, which reads no tensor. @param {any} value @returns {string} */
function show(value, depth = 0) {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "function") return `function ${value.name}`;
  if (Object.is(value, -0)) return "-0";
  if (typeof value !== "object" || !value || value instanceof Error) return String(value);
  if (isTensor(value)) return `Tensor ${value.dtype} [${value.shape.join(", ")}]`;
  if (depth > MAX_DEPTH) return "…";
  const isList = Array.isArray(value) || ArrayBuffer.isView(value);
  const items = isList ? /** @type {any} */ (value) : Object.keys(value);
  const shown = Array.from(items.slice(0, MAX_ITEMS), (/** @type {any} */ item) =>
    isList ? show(item, depth + 1) : `${item}: ${show(value[item], depth + 1)}`);
  if (items.length > MAX_ITEMS) shown.push(`… ${items.length - MAX_ITEMS} more`);
  return isList ? `[${shown.join(", ")}]` : `{${shown.join(", ")}}`;
}
