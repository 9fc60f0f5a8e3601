// Bundles modules: node esbuild.mjs NODE_MODULES FORMAT OUTPUT ENTRY...
import { createRequire } from "node:module";
import { join } from "node:path";

const [nodeModules, format, outdir, ...entryPoints] = process.argv.slice(2);
const esbuild = createRequire(import.meta.url)(join(nodeModules, "esbuild"));

esbuild.buildSync({
  entryPoints,
  outdir,
  nodePaths: [nodeModules],
  bundle: true,
  minify: true,
  format,
  target: "es2022",
  logLevel: "error",
});
