// Reads ONNX Runtime's verbose log, which alone says whose shaders follow, and what ran where.
(function () {
  "use strict";
  const { ort } = self.Playground;

  // WebGL, whose early releases misspell it, and then JSEP.
  const KERNEL = /Runn?ing op:(.*?) \((?:'\d+'|\)$)|Start to run kernel "(?:\[\w*\] )?(.*)"/;
  const PLACEMENT = /(All nodes|Node\(s\)) (?:have been )?placed on \[(\w+)\]/;
  const PLACED = /VerifyEachNodeIsAssignedToAnEp\] +\w+ \((.*)\)/;
  const ERROR = /\[E:onnxruntime[^\]]*\] (.*)/s;
  // The native build's profile has an event for each dispatch, named node&Op&program.
  const DISPATCH = /"cat" *: *"Api".*"name" *: *"(.*?)&/;
  const COLOURS = new RegExp(`${String.fromCharCode(27)}\\[[0-9;]*m`, "g");

  /** @type {any} */
  let listener = null;
  // Emscripten keeps the functions that it finds as it starts.
  const hear = (/** @type {unknown} */ text) => listener?.read(String(text).replace(COLOURS, ""));
  Object.assign(console, { log: hear, info: hear, debug: hear, warn: hear, error: hear });

  /** Only the newest one hears anything. */
  ort.Log = class {
    /** @param {(index: number) => void} onKernel Called before that kernel's shaders. */
    constructor(onKernel) {
      this.onKernel = onKernel;
      /** The name of each kernel's node. The first stands for the setting up. */
      this.kernels = [""];
      /** The same for each dispatch, from the profile. @type {string[]} */
      this.dispatches = [];
      /** The nodes of the CPU provider, unless it has them all. @type {string[]} */
      this.onCpu = [];
      this.isAllOnCpu = false;
      this.isListingCpu = false;
      this.lastError = "";
      listener = this;
    }

    /**
     * A label for each kernel that was watched, matched from the last. The first is the setting up,
     * and where dispatches were counted the last is empty, since one opens after each dispatch.
     * @param {number} count
     */
    labelsOf(count) {
      const known = this.dispatches.length ? [...this.dispatches, ""] : this.kernels;
      return Array.from({ length: count }, (_, index) => (index && known.at(index - count)) || "");
    }

    /** @param {string} line */
    read(line) {
      let match;
      if ((match = KERNEL.exec(line))) {
        this.onKernel(this.kernels.push(match[1] ?? match[2]) - 1);
      } else if ((match = DISPATCH.exec(line))) {
        this.dispatches.push(match[1]);
      } else if ((match = PLACEMENT.exec(line))) {
        this.isListingCpu = match[2] === "CPUExecutionProvider";
        this.isAllOnCpu ||= this.isListingCpu && match[1] === "All nodes";
      } else if (this.isListingCpu && (match = PLACED.exec(line))) {
        this.onCpu.push(match[1]);
      } else if ((match = ERROR.exec(line))) {
        this.lastError = match[1];
      }
    }
  };
})();
