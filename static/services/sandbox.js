// On the page: a frame that holds one tf.js release, with no origin and no network.
(function () {
  "use strict";
  const tfjs = self.Playground.tfjs || (self.Playground.tfjs = {});

  // Code reaches the frame as text: it may fetch nothing, and no service worker could serve it.
  // Releases 0.14 to 1.0 evaluate strings of their own as they load.
  const DOCUMENT = `<!doctype html>
    <meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; base-uri 'none'">
    <script>
      addEventListener("message", function start(event) {
        if (event.source !== parent) return;
        removeEventListener("message", start);
        for (const text of event.data.scripts) {
          document.head.append(Object.assign(document.createElement("script"), { text }));
        }
        Playground.tfjs.serve(event.ports[0], event.data.release);
      });
    </script>`;

  /** @typedef {{payload: unknown, buffers: ArrayBuffer[]}} Reply */

  /** A reply is data, whatever code sent it. @param {any} message @returns {Reply} */
  function replyIn(message) {
    if (typeof message?.error === "string") throw new Error(message.error);
    const isValid = typeof message?.json === "string" && Array.isArray(message.buffers) &&
      message.buffers.every((/** @type {unknown} */ buffer) => buffer instanceof ArrayBuffer);
    if (!isValid) throw new Error("the tf.js frame sent a reply that makes no sense");
    return { payload: JSON.parse(message.json), buffers: message.buffers };
  }

  tfjs.Sandbox = class {
    /** @param {string} kind @param {string} release Its text. @param {string[]} scripts Ours. */
    constructor(kind, release, scripts) {
      this.kind = kind;
      this.runs = 0;
      /** @type {(error: Error) => void} */
      this.abort = () => {};
      const { port1, port2 } = new MessageChannel();
      this.port = port1;
      this.frame = Object.assign(document.createElement("iframe"), { hidden: true });
      this.frame.setAttribute("sandbox", "allow-scripts");
      this.frame.srcdoc = DOCUMENT;
      const start = () => this.frame.contentWindow?.postMessage({ scripts, release }, "*", [port2]);
      this.frame.addEventListener("load", start, { once: true });
      document.body.append(this.frame);
    }

    /**
     * @param {{patience: number}} request `patience` is how many seconds one step may take.
     * @param {ArrayBuffer[]} buffers
     * @param {() => void} onProgress Called after each statement, and each read.
     * @returns {Promise<Reply>}
     */
    async run(request, buffers, onProgress) {
      this.runs++;
      let timer = 0;
      const message = await new Promise((resolve, reject) => {
        const wait = () => {
          clearTimeout(timer);
          const cause = `tf.js did not answer for ${request.patience} seconds, and was stopped`;
          timer = setTimeout(() => reject(new Error(cause)), request.patience * 1000);
        };
        this.abort = reject;
        this.port.onmessage = ({ data }) => {
          if (data !== "progress") return resolve(data);
          wait();
          onProgress();
        };
        this.port.postMessage({ request, buffers }, buffers);
        wait();
      }).finally(() => clearTimeout(timer));
      return replyIn(message);
    }

    close() {
      this.abort(new Error("the run was stopped"));
      this.port.close();
      this.frame.remove();
    }
  };
})();
