import js from "@eslint/js";
import globals from "globals";

// Beyond ES5, but in every browser that has WebGL.
const withWebGL = Object.fromEntries(
  "ArrayBuffer Float32Array Int8Array Int32Array Uint8Array Uint16Array Uint32Array WeakMap"
    .split(" ")
    .map((name) => [name, "readonly"]),
);

export default [
  // All but the first two hold users' code, as they wrote it.
  { ignores: [".venv/", "dist/", "playground/app/ui/examples/"] },
  { ignores: ["tests/{backends,cases,programs,trust}/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: { ...globals.browser, Playground: "writable" } },
    rules: {
      eqeqeq: "error",
      "max-len": ["error", { code: 100, ignoreUrls: true }],
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-new-func": "error",
      "no-redeclare": ["error", { builtinGlobals: false }],
      "no-unused-vars": ["error", { caughtErrors: "none" }],
    },
  },
  {
    // These also run on phones that are too old for Pyodide.
    files: ["static/es5/**"],
    languageOptions: { ecmaVersion: 5, sourceType: "script", globals: withWebGL },
  },
  {
    // capture.js is made from these. Syntax is transpiled, but the library is an old phone's.
    files: ["static/{capture,recorder}/**", "static/frame/{program-cache,recorder,release}.js"],
    languageOptions: {
      globals: { BUILD: "readonly", captureScript: "readonly", require: "readonly" },
    },
    rules: {
      "no-restricted-properties": [
        "error",
        ...["at", "finally", "findLast", "flat", "flatMap"].map((property) => ({ property })),
        ...["entries", "fromEntries", "hasOwn", "values"].map((property) => ({
          object: "Object",
          property,
        })),
      ],
    },
  },
  { files: ["playground/**/*.mjs"], languageOptions: { globals: globals.node } },
  {
    // These run scripts and tf.js's own tests as text.
    files: ["tests/oracle/*.cjs"],
    languageOptions: { globals: globals.node },
    rules: { "no-new-func": "off", "max-len": ["error", { code: 120 }] },
  },
  {
    // It stands above tf.js's own tests, which use what it declares.
    files: ["tests/browser/jasmine_prelude.js"],
    languageOptions: { globals: { tf: "readonly" } },
    rules: { "no-unused-vars": "off", "max-len": ["error", { code: 120 }] },
  },
];
