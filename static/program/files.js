// Answers a program's `fetch` and `<img>` from the files that came with it. It has no network.

import { intercept } from "../recorder/hooks.js";

const FOLDER = "file:///folder/";
const IS_OWN_CONTENT = /^\s*(data|blob):/i;

export class Files {
  /**
   * @param {(path: string) => Promise<ArrayBuffer | null>} read
   * @param {import("./activity.js").Activity} activity
   */
  constructor(read, activity) {
    this.read = read;
    this.activity = activity;
    /** The addresses that no file answered. @type {Set<string>} */
    this.missing = new Set();
  }

  /** A dropped file has no folder, so its name alone will do. @param {string} address */
  async find(address) {
    const isRelative = !/^([a-z]+:|\/)/i.test(address);
    const url = new URL(address, FOLDER);
    const path = decodeURIComponent(url.pathname.slice(isRelative ? "/folder".length : 0));
    const isAbove = isRelative && !url.href.startsWith(FOLDER);
    for (const name of isAbove ? [] : new Set([path.slice(1), path.replace(/.*\//s, "")])) {
      const data = await this.read(name);
      if (data) return new Blob([data], { type: name.endsWith(".svg") ? "image/svg+xml" : "" });
    }
    this.missing.add(address);
    return null;
  }

  serve() {
    intercept(self, "fetch", (original, request, ...others) => {
      const address = String(request?.url ?? request);
      if (IS_OWN_CONTENT.test(address)) return this.activity.track(original(request, ...others));
      return this.activity.track(this.find(address).then((blob) => {
        if (!blob) throw new TypeError(`Failed to fetch ${address}`);
        return new Response(blob);
      }));
    });
    this.serveImages();
  }

  serveImages() {
    const { activity } = this;
    const { prototype } = HTMLImageElement;
    const { get, set } = /** @type {any} */ (Object.getOwnPropertyDescriptor(prototype, "src"));
    /** @type {WeakMap<HTMLImageElement, Promise<unknown>>} */
    const loading = new WeakMap();
    /** @param {HTMLImageElement} image @param {string} address */
    const load = async (image, address) => {
      if (!IS_OWN_CONTENT.test(address)) {
        const blob = await this.find(address);
        address = blob ? URL.createObjectURL(blob) : "data:,";
      }
      set.call(image, address);
      await new Promise((resolve) => {
        for (const type of ["load", "error"]) image.addEventListener(type, resolve, { once: true });
      });
    };
    Object.defineProperty(prototype, "src", {
      get,
      set(address) {
        loading.set(this, activity.track(load(this, String(address))));
      },
    });
    intercept(prototype, "decode", /** @this {HTMLImageElement} */ async function (original) {
      await loading.get(this);
      return original();
    });
    intercept(prototype, "setAttribute", /** @this {any} */ function (original, name, value) {
      if (name === "src") this.src = value;
      else original(name, value);
    });
  }
}
