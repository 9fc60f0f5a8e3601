// The page's end of its channel to Python. `playground/app/worker/host.py` is the other end.

/**
 * `json` is the payload as Python wrote it, where 1.0 and -0.0 are still what they were.
 * @typedef {{payload: any, json: string, buffers: ArrayBuffer[]}} Reply
 */
/** @typedef {{kind: string, id: number, method: string, json: string, buffers: any[]}} Message */

const NO_REPLY = 0;

export class Channel {
  /** @type {Map<number, {resolve: (reply: Reply) => void, reject: (error: Error) => void}>} */
  #waiting = new Map();
  #lastId = NO_REPLY;
  #worker;
  /** @type {Error | null} */
  #crash = null;
  /** @type {(error: Error) => void} */
  #onCrash;

  /**
   * @param {Worker} worker
   * @param {(error: Error) => void} onCrash
   */
  constructor(worker, onCrash) {
    this.#onCrash = onCrash;
    this.#worker = worker;
    this.#worker.onmessage = (event) => this.#receive(event.data);
    this.#worker.onerror = (event) => {
      event.preventDefault();
      this.fail(event.message);
    };
  }

  /**
   * @param {string} method
   * @param {any} payload
   * @param {ArrayBuffer[]} buffers These move to the worker.
   * @returns {Promise<Reply>}
   */
  call(method, payload = {}, buffers = []) {
    return new Promise((resolve, reject) => {
      if (this.#crash) throw this.#crash;
      this.#waiting.set(++this.#lastId, { resolve, reject });
      this.#send("call", this.#lastId, method, payload, buffers);
    });
  }

  get crashed() {
    return this.#crash !== null;
  }

  /** @param {Message} message */
  #receive({ kind, id, method, json, buffers }) {
    const payload = JSON.parse(json);
    if (kind === "crash") return this.fail(payload);
    if (kind === "call") return void this.#answer(id, method, payload, buffers);
    const waiting = this.#waiting.get(id);
    this.#waiting.delete(id);
    if (kind === "error") waiting?.reject(new Error(payload));
    else waiting?.resolve({ payload, json, buffers });
  }

  /**
   * @param {number} id
   * @param {string} method
   * @param {any} payload
   * @param {ArrayBuffer[]} buffers
   */
  async #answer(id, method, payload, buffers) {
    try {
      const service = Playground.services[method];
      if (!service) throw new Error(`The page has no service named ${method}.`);
      const reply = await service(payload, buffers);
      if (id !== NO_REPLY) this.#send("reply", id, method, reply?.payload, reply?.buffers ?? []);
    } catch (error) {
      if (id === NO_REPLY) throw error;
      this.#send("error", id, method, String(error?.message ?? error), []);
    }
  }

  /**
   * @param {string} kind
   * @param {number} id
   * @param {string} method
   * @param {any} payload
   * @param {ArrayBuffer[]} buffers
   */
  #send(kind, id, method, payload, buffers) {
    const json = JSON.stringify(payload ?? null);
    this.#worker.postMessage({ kind, id, method, json, buffers }, [...new Set(buffers)]);
  }

  /** @param {string} [cause] */
  fail(cause) {
    if (this.#crash) return;
    this.#crash = new Error(cause || "its script did not load");
    this.#worker.terminate();
    for (const { reject } of this.#waiting.values()) reject(this.#crash);
    this.#waiting.clear();
    this.#onCrash(this.#crash);
  }
}
