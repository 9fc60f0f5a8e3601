// Runs a Python file in Pyodide: node pyodide.mjs PYODIDE STDLIB SCRIPT TASK [MOUNT=FOLDER]...
import { readFileSync } from "node:fs";
import { join, sep } from "node:path";
import { pathToFileURL } from "node:url";

const [folder, stdLibURL, script, task, ...mounts] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(join(folder, "pyodide.mjs")).href);

// Panel imports this name from the browser, and only calls it to fetch data.
globalThis.XMLHttpRequest = class {};

// Bytecode is a sixth smaller without the columns that tracebacks underline.
const env = { PYTHONNODEBUGRANGES: "1" };
const pyodide = await loadPyodide({ indexURL: folder + sep, stdLibURL, env });
for (const mount of mounts) {
  const [, name, root] = mount.match(/^([^=]+)=(.*)$/s);
  pyodide.mountNodeFS(name, root);
}
try {
  pyodide.runPython(`${readFileSync(script, "utf8")}\n${task}()`);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
