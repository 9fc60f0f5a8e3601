// Bundles the page's modules: node esbuild.mjs NODE_MODULES OUTPUT ENTRY...
import { createRequire } from "node:module";
import { join } from "node:path";

const [nodeModules, outdir, ...entryPoints] = process.argv.slice(2);
const esbuild = createRequire(import.meta.url)(join(nodeModules, "esbuild"));

esbuild.buildSync({
  entryPoints,
  outdir,
  nodePaths: [nodeModules],
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  logLevel: "error",
});
