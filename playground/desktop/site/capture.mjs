// Makes capture.js: node capture.mjs NODE_MODULES ENTRY CONSTANTS OUTPUT
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

const [nodeModules, entryPoint, constants, output] = process.argv.slice(2);
const load = (name) => createRequire(import.meta.url)(join(nodeModules, name));
const [esbuild, swc] = [load("esbuild"), load("@swc/wasm")];

const [bundle] = esbuild.buildSync({
  entryPoints: [entryPoint],
  nodePaths: [nodeModules],
  bundle: true,
  format: "iife",
  write: false,
  // The namespace that the classic scripts share is no global in someone else's app.
  define: { "self.Playground": "namespace", Playground: "namespace", BUILD: constants },
  logLevel: "error",
}).outputFiles;
const { code } = swc.transformSync(bundle.text, { isModule: false, jsc: { target: "es5" } });

// One named function, so that it can hand its own text to a worker.
const whole = `(function captureScript() {
  try {
    (function (namespace) { "use strict"; ${code} })({});
  } catch (error) {
    console.warn("capture.js did not start:", error);
  }
})();`;
const minified = esbuild.transformSync(whole, { minify: true, target: "es5" });
writeFileSync(output, minified.code);
