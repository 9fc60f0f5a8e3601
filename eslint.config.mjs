import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".venv/", "dist/", "tests/"] },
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
    files: ["static/runner*.js", "static/device*.js", "static/replay*.js", "static/fallback.js"],
    languageOptions: { ecmaVersion: 5, sourceType: "script" },
  },
  { files: ["playground/**/*.mjs"], languageOptions: { globals: globals.node } },
];
