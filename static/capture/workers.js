// A worker that has loaded capture.js hands its page a port, in a message that the app never sees.

import { withCapture } from "./worker-scripts.js";

/** @typedef {import("./capture.js").Gathered} Gathered */

const HELLO = "playgroundCapture";
const TELL_MILLISECONDS = 100;
// A worker answers only between its tasks, and an inference on a slow phone is one task.
const ANSWER_MILLISECONDS = 30000;

/** In a worker: whoever started it. */
export class Parent {
  /** @param {import("./capture.js").Capture} capture */
  constructor(capture) {
    this.capture = capture;
    /** @type {MessagePort | null} */
    this.port = null;
    this.toldAt = 0;
    this.timer = 0;
    const { postMessage } = self;
    /** Shared workers and service workers have none. @type {any} */
    this.post = postMessage?.bind(self);
    capture.guard.intercept(self, "close", (original) => {
      this.port?.postMessage({ gathered: capture.finish() });
      original();
    });
  }

  /** A timer does not fire during a long task, and after its last step nothing else would. */
  tell() {
    if (!this.post) return;
    const port = (this.port ??= this.connect());
    const send = () => {
      this.toldAt = Date.now();
      port.postMessage({ status: this.capture.status() });
    };
    if (Date.now() - this.toldAt > TELL_MILLISECONDS) send();
    this.timer ||= setTimeout(() => ((this.timer = 0), send()), TELL_MILLISECONDS);
  }

  connect() {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () =>
      this.capture.gather().then((gathered) => port1.postMessage({ gathered }));
    this.post({ [HELLO]: port2 }, [port2]);
    return port1;
  }
}

/** In the page: a worker that records. */
class Child {
  /** @param {MessagePort} port @param {() => void} onProgress */
  constructor(port, onProgress) {
    this.port = port;
    this.status = { kernels: 0, stopped: false };
    /** @type {Promise<Gathered>} */
    this.gathered = new Promise((resolve) => {
      port.onmessage = ({ data }) => {
        if (data.gathered) return resolve(data.gathered);
        this.status = data.status;
        onProgress();
      };
    });
  }

  /** @returns {Promise<Gathered>} */
  gather() {
    this.port.postMessage("stop");
    const silence = { recordings: [], errors: ["a worker did not hand over its recording"] };
    return new Promise((resolve) => {
      this.gathered.then(resolve);
      setTimeout(() => resolve(silence), ANSWER_MILLISECONDS);
    });
  }
}

/**
 * @param {import("./settings.js").Settings} settings @param {() => void} onProgress
 * @returns {Child[]} It grows as workers meet tf.js.
 */
export function watchWorkers(settings, onProgress) {
  /** @type {Child[]} */
  const children = [];
  const Native = self.Worker;
  // With no canvas of its own, a worker has no WebGL.
  if (!Native || !self.OffscreenCanvas) return children;

  /** @param {Worker} worker */
  function listenTo(worker) {
    /** @type {Child | undefined} */
    let child;
    let isEnding = false;
    worker.addEventListener("message", (event) => {
      const port = event.data?.[HELLO];
      if (port || isEnding) event.stopImmediatePropagation();
      if (port) children.push((child = new Child(port, onProgress)));
    });
    // To the app it ends at once, but it first hands over what it has.
    Playground.tfjs.intercept(worker, "terminate", (/** @type {() => void} */ terminate) => {
      isEnding = true;
      if (child) child.gather().then(() => terminate());
      else terminate();
    });
  }

  /** @param {string | URL} address @param {WorkerOptions} [options] @this {Worker} */
  function Worker(address, options) {
    const own = withCapture(address, options?.type === "module", settings);
    const worker = Reflect.construct(Native, [own ?? address, options], this.constructor);
    listenTo(worker);
    return worker;
  }
  Worker.prototype = Native.prototype;
  Reflect.set(self, "Worker", Worker);
  return children;
}
