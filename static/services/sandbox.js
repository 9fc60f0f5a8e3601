// On the page: a frame that holds one release of a library, with no origin and no network.
(function () {
  "use strict";

  // Code reaches the frame as text: it may fetch nothing, and no service worker could serve it.
  // tf.js 0.14 to 1.0 evaluate strings of their own as they load.
  const POLICY = "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval' blob:;" +
    " base-uri 'none'; style-src 'unsafe-inline'; img-src blob: data:; connect-src blob: data:;" +
    " form-action 'none'; worker-src 'none'";
  const INNER = `<!doctype html>
    <script>
      addEventListener("message", function start(event) {
        if (event.source !== parent) return;
        removeEventListener("message", start);
        for (const text of event.data.scripts) {
          document.head.append(Object.assign(document.createElement("script"), { text }));
        }
        Playground[event.data.library].serve(event.ports[0], event.data.release);
      });
    </script><body>`;
  // A frame may navigate itself wherever its parent's policy allows. So the code runs in a second
  // frame, which inherits this one's policy and is held by it.
  const OUTER = `<!doctype html>
    <meta http-equiv="Content-Security-Policy" content="${POLICY}">
    <body><script>
      addEventListener("message", function start({ source, data, ports: [port, departures] }) {
        if (source !== parent) return;
        removeEventListener("message", start);
        const frame = document.createElement("iframe");
        frame.setAttribute("sandbox", "allow-scripts");
        frame.srcdoc = data.inner;
        frame.onload = () => {
          frame.contentWindow.postMessage(data, "*", [port]);
          frame.onload = () => departures.postMessage(null);
        };
        document.body.append(frame);
      });
    </script>`;

  /** @typedef {{payload: unknown, buffers: ArrayBuffer[]}} Reply */

  /**
   * A reply is data, whatever code sent it.
   * @param {any} message @param {string} label @returns {Reply}
   */
  function replyIn(message, label) {
    if (typeof message?.error === "string") throw new Error(message.error);
    const isValid = typeof message?.json === "string" && Array.isArray(message.buffers) &&
      message.buffers.every((/** @type {unknown} */ buffer) => buffer instanceof ArrayBuffer);
    if (!isValid) throw new Error(`the ${label} frame sent a reply that makes no sense`);
    return { payload: JSON.parse(message.json), buffers: message.buffers };
  }

  /** Only the command line has a folder to offer. @param {MessageEvent} event */
  async function answerForFile({ data: { file }, ports: [port] }) {
    port.postMessage((await self.Playground.headless?.fileBeside(file)) ?? null);
  }

  self.Playground.Sandbox = class {
    /**
     * @param {{key: string, label: string}} library @param {string} kind
     * @param {{release: unknown, scripts: string[]}} contents Our scripts define
     *   `Playground[key].serve(port, release)`.
     */
    constructor({ key, label }, kind, contents) {
      this.label = label;
      this.kind = kind;
      this.runs = 0;
      /** @type {(error: Error) => void} */
      this.abort = () => {};
      const [channel, departures] = [new MessageChannel(), new MessageChannel()];
      this.port = channel.port1;
      this.departures = departures.port1;
      this.frame = Object.assign(document.createElement("iframe"), { hidden: true });
      this.frame.setAttribute("sandbox", "allow-scripts");
      this.frame.srcdoc = OUTER;
      const start = () => this.frame.contentWindow?.postMessage(
        { ...contents, library: key, inner: INNER }, "*", [channel.port2, departures.port2]);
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
          const cause =
            `${this.label} did not answer for ${request.patience} seconds, and was stopped`;
          timer = setTimeout(() => reject(new Error(cause)), request.patience * 1000);
        };
        this.abort = reject;
        this.departures.onmessage = () =>
          resolve({ json: JSON.stringify({ refusal: { kind: "navigation" } }), buffers: [] });
        this.port.onmessage = (event) => {
          if (typeof event.data?.file === "string" && event.ports[0]) return answerForFile(event);
          if (event.data !== "progress") return resolve(event.data);
          wait();
          onProgress();
        };
        this.port.postMessage({ request, buffers }, buffers);
        wait();
      }).finally(() => clearTimeout(timer));
      return replyIn(message, this.label);
    }

    close() {
      this.abort(new Error("the run was stopped"));
      this.port.close();
      this.departures.close();
      this.frame.remove();
    }
  };
})();
