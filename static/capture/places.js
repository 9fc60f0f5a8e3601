// Where in the app's own source a step was asked for.

/** @typedef {{file: string, line: number, column: number}} Place */

// A layer's gradient is this far below the line that asked for it.
const STACK_DEPTH = 200;
const FRAME = /(?:^\s*at (?:async )?|[(@])([^()@\s][^()\s]*):(\d+):(\d+)\)?$/;
const LIBRARY = /node_modules|@tensorflow|\/tf(js)?([-.][\w.-]+)?\.m?js$/;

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
 * The innermost call outside the file that holds tf.js. There is none if one bundle holds it all,
 * or after a library's own `await`, and then the outermost call is the nearest to the app.
 * @param {Error} stack @returns {Place | null}
 */
export function placeIn(stack) {
  const frames = framesBelowOurs(stack);
  const own = frames.find(({ file }) => file !== frames[0].file && !LIBRARY.test(file));
  return own ?? frames.pop() ?? null;
}

/** The first of them is in the file that holds tf.js. @param {Error} error */
function framesBelowOurs(error) {
  /** @type {Place[]} */
  const frames = [];
  for (const text of String(error.stack).split("\n")) {
    const [, address, line, column] = FRAME.exec(text) ?? [];
    // A query may hold a secret, and the capture is passed around.
    const file = address?.replace(/[?#].*/, "");
    if (file) frames.push({ file, line: Number(line), column: Number(column) });
  }
  // In a worker made from a blob, capture.js is one line of the app's own file.
  return frames.filter(({ file, line }) => file !== "<anonymous>" &&
    (file !== frames[0].file || (/^blob:/.test(file) && line !== frames[0].line)));
}
