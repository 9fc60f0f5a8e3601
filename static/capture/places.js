// Where in the app's own source a step was asked for.

/** @typedef {{file: string, line: number, column: number}} Place */

// A layer's gradient is this far below the line that asked for it.
const STACK_DEPTH = 200;
const FRAME = /(?:^\s*at (?:async )?|[(@])([^()@\s][^()\s]*):(\d+):(\d+)\)?$/;
const LIBRARY = /node_modules|@tensorflow|\/tf(js)?([-.][\w.-]+)?\.m?js(\?|$)/;

/** Taking a stack is cheap, and writing it out is not: that waits until it is asked for. */
export function takeStack() {
  const Errors = /** @type {any} */ (Error);
  const limit = Errors.stackTraceLimit;
  if (limit === undefined) return new Error();
  Errors.stackTraceLimit = STACK_DEPTH;
  const error = new Error();
  Errors.stackTraceLimit = limit;
  return error;
}

/**
 * The stack starts in capture.js, and whatever called that holds tf.js. In a worker made from a
 * blob, capture.js is one line of the app's own file.
 * @param {Error} error @returns {Place | null}
 */
export function placeIn(error) {
  /** @type {Place[]} */
  const frames = [];
  for (const text of String(error.stack).split("\n")) {
    const [, file, line, column] = FRAME.exec(text) ?? [];
    if (file) frames.push({ file, line: Number(line), column: Number(column) });
  }
  const others = frames.filter(({ file, line }) =>
    file !== frames[0].file || (/^blob:/.test(file) && line !== frames[0].line));
  const place = others.find(({ file }) => file !== others[0].file && !LIBRARY.test(file));
  // A query may hold a secret, and the file is passed around.
  return place ? { ...place, file: place.file.replace(/[?#].*/, "") } : null;
}
