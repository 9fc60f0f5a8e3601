// On the page: the files of each library's releases, shipped or fetched. None loads unasked.
(function () {
  "use strict";
  const { services, siteFile } = self.Playground;

  /**
   * An error whose `isMissing` says that the release has no such file.
   * @param {Response} response @param {string} message
   */
  function refused({ status }, message) {
    return Object.assign(new Error(message), { isMissing: [400, 404].includes(status) });
  }

  class Releases {
    /** @param {string} key @param {string} label @param {string} mainFile */
    constructor(key, label, mainFile) {
      Object.assign(services, {
        [`${key}.releases`]: async () => ({ payload: await this.available(), buffers: [] }),
        // Call this only for a click or a command line: it makes the server download something.
        [`${key}.fetch`]: async (/** @type {{version: string}} */ { version }) => {
          await this.fetch(version);
          return { payload: { version }, buffers: [] };
        },
      });
      this.key = key;
      this.label = label;
      this.mainFile = mainFile;
      /** Those that were fetched or picked by hand. @type {Set<string>} */
      this.added = new Set();
      /** @type {Map<string, Promise<Blob>>} */
      this.files = new Map();
    }

    /** Oldest first, and then the user's own builds. @returns {Promise<string[]>} */
    async available() {
      const shipped = JSON.parse(await siteFile(`${this.key}/releases.json`));
      const versions = [...new Set([...shipped, ...this.added])];
      return versions.sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
    }

    /** @param {string} version */
    async fetch(version) {
      if (!(await this.available()).includes(version)) {
        this.add(version, await this.fromServer(version, this.mainFile));
      }
    }

    /** @param {string} version @param {Blob} main */
    add(version, main) {
      this.added.add(version);
      this.files.set(`${version}/${this.mainFile}`, Promise.resolve(main));
    }

    /** Of a release that is available. @param {string} version @param {string} [name] */
    file(version, name = this.mainFile) {
      const path = `${version}/${name}`;
      const file = this.files.get(path) ??
        (this.added.has(version) ? this.fromServer(version, name) : this.fromSite(path));
      this.files.set(path, file);
      file.catch(() => this.files.delete(path));
      return file;
    }

    /** Of its main file. @param {string} version */
    async text(version) {
      return (await this.file(version)).text();
    }

    /** @param {string} path */
    async fromSite(path) {
      const address = `${this.key}/releases/${path}`;
      const response = await fetch(address, { cache: "no-cache" });
      if (response.ok) return response.blob();
      throw refused(response, `${address} could not be loaded (HTTP ${response.status})`);
    }

    /** @param {string} version @param {string} file */
    async fromServer(version, file) {
      const response = await fetch(`${this.key}/fetch`, {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify({ version, file }),
      });
      if ([400, 502].includes(response.status)) throw refused(response, await response.text());
      if (!response.ok || !/javascript|wasm/.test(response.headers.get("Content-Type") ?? "")) {
        throw new Error("This site cannot fetch releases. Use `playground serve`, or build the" +
          ` site with \`--releases ${this.key}@${version}\`.`);
      }
      return response.blob();
    }
  }

  self.Playground.releases = {
    tfjs: new Releases("tfjs", "tf.js", "tf.min.js"),
    ort: new Releases("ort", "ONNX Runtime Web", "ort.webgl.min.js"),
  };
})();
