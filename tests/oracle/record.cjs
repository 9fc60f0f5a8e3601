// Writes what tf.js's cpu backend does, as one JSON object a line: {script, results | error}.
//   node record.cjs suite FILE     each call of the given ops that tf.js's own op tests make
//   node record.cjs scripts FILE   each of the given scripts, which name their result y
//   node record.cjs kernels FILE [BUILD]   each kernel of the given scripts, or else of those tests,
//                                  as {kernel, inputs, attrs, results}, on a tf.min.js if one is named
// What is given comes as JSON on standard input.
const fs = require("node:fs");
const path = require("node:path");
const vm = require("node:vm");
const tf = require(process.argv[4] ?? "@tensorflow/tfjs");

const NAMESPACES = ["image", "linalg", "losses", "signal", "fused", "math", "spectral", "browser"];
const MOST_ELEMENTS = 20000;
const print = (record) => fs.writeSync(output, JSON.stringify(record) + "\n");
const output = fs.openSync(process.argv[3], "w");

class Unprintable extends Error {}

const spell = (number) => (Object.is(number, -0) ? "-0" : String(number));

function tensorsIn(result) {
  return result instanceof tf.Tensor ? [result] : Object.values(result).flatMap(tensorsIn);
}

function describe(tensor) {
  if (tensor.size > MOST_ELEMENTS || !["float32", "int32", "bool"].includes(tensor.dtype)) {
    throw new Unprintable();
  }
  return { shape: tensor.shape, dtype: tensor.dtype, values: Array.from(tensor.dataSync(), spell) };
}

function source(value, lines) {
  if (value instanceof tf.Tensor) {
    const { shape, dtype, values } = describe(value);
    lines.push(`const t${lines.length} = tf.tensor([${values}], [${shape}], '${dtype}');`);
    return `t${lines.length - 1}`;
  }
  if (typeof value === "function" || value?.length > MOST_ELEMENTS) throw new Unprintable();
  if (typeof value === "string") return JSON.stringify(value);
  if (value === null || typeof value !== "object") return spell(value);
  const items = () => Array.from(value, (item) => source(item, lines)).join(", ");
  if (ArrayBuffer.isView(value)) return `new ${value.constructor.name}([${items()}])`;
  if (Array.isArray(value)) return `[${items()}]`;
  return `{${Object.entries(value).map(([key, item]) => `${key}: ${source(item, lines)}`)}}`;
}

let depth = 0;

/** The op, printing each call that a test makes itself. */
function recorded(name, op, chained) {
  return function (...args) {
    if (depth > 0) return op.apply(this, args);
    depth++;
    const report = (outcome) => {
      try {
        const lines = [];
        const receiver = chained ? source(this, lines) : "tf";
        const call = `${receiver}.${name}(${args.map((arg) => source(arg, lines)).join(", ")})`;
        print({ op: name, chained, script: [...lines, `const y = ${call};`].join("\n"), ...outcome() });
      } catch {
        // A call on strings, complex numbers, functions or disposed tensors has no script.
      }
    };
    const succeeded = (result) => report(() => ({ results: tensorsIn(result).map(describe) }));
    const failed = (error) => report(() => ({ error: error.message }));
    try {
      const result = op.apply(this, args);
      if (result instanceof Promise) result.then(succeeded, failed);
      else succeeded(result);
      return result;
    } catch (error) {
      failed(error);
      throw error;
    } finally {
      depth--;
    }
  };
}

function recordingLibrary(functions, methods) {
  const library = { ...tf };
  for (const namespace of NAMESPACES) library[namespace] = { ...tf[namespace] };
  for (const name of functions) {
    const [last, namespace] = name.split(".").reverse();
    const holder = namespace ? library[namespace] : library;
    holder[last] = recorded(name, holder[last], false);
  }
  for (const name of methods) tf.Tensor.prototype[name] = recorded(name, tf.Tensor.prototype[name], true);
  return library;
}

async function runTests(library) {
  // Stands in for jasmine and the test utilities: only the calls matter, not the assertions.
  const anything = new Proxy(() => anything, {
    get: (_, key) => (key === "then" ? undefined : anything),
  });
  const tests = [];
  const group = (...args) => args.at(-1)(anything);
  const given = {
    tf: library,
    describe: group,
    describeWithFlags: group,
    it: (_, test) => tests.push(test),
    expect(subject) {
      try {
        if (typeof subject === "function") subject();
      } catch {
        // Recorded already.
      }
      return anything;
    },
  };
  const scope = new Proxy(given, {
    has: (_, name) => !(name in globalThis),
    get: (_, name) => (name === Symbol.unscopables ? undefined : (given[name] ?? library[name] ?? anything)),
  });
  const folder = path.join(path.dirname(require.resolve("@tensorflow/tfjs-core")), "ops");
  const files = fs.readdirSync(folder, { recursive: true }).filter((f) => f.endsWith("_test.js"));
  for (const file of files.sort().filter((name) => !name.includes("pixels"))) {
    const text = fs.readFileSync(path.join(folder, file), "utf8").replace(/^(import|export) .*/gm, "");
    try {
      new Function("scope", `with (scope) {${text}\n}`)(scope);
    } catch {
      // A file that needs more than this scope gives has no ops of ours in it.
    }
  }
  for (const test of tests) {
    try {
      await test(anything);
    } catch {
      // Its calls up to here are recorded.
    }
  }
}

async function scripts(texts) {
  globalThis.tf = tf;
  for (const script of texts) {
    try {
      // Some bad arguments send tf.js into an endless loop.
      const result = vm.runInThisContext(`(async () => {${script}\nreturn y;})()`, { timeout: 2000 });
      print({ script, results: tensorsIn(await result).map(describe) });
    } catch (error) {
      print({ script, error: error.message });
    }
  }
}

function asJson(value) {
  if (value?.dataId) {
    const tensor = new tf.Tensor(value.shape, value.dtype, value.dataId, -1);
    if (value.dtype !== "complex64") return { tensor: describe(tensor) };
    const numbers = Array.from(tensor.dataSync(), spell);
    const part = (at) => ({ shape: value.shape, dtype: "float32", values: numbers.filter((_, i) => i % 2 === at) });
    return { complex: [part(0), part(1)] };
  }
  if (typeof value === "number" || value === undefined) return { number: spell(value) };
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value) || ArrayBuffer.isView(value)) return Array.from(value, asJson);
  return { object: Object.fromEntries(Object.entries(value).map(([key, item]) => [key, asJson(item)])) };
}

/** Makes a method print the outermost of its calls to which `named` gives a kernel's name. */
function watch(holder, method, named) {
  const original = holder[method];
  holder[method] = function (...args) {
    const [kernel, inputs, attrs] = named(...args);
    if (depth > 0 || !kernel) return original.apply(this, args);
    const attempt = (make) => {
      try {
        return make();
      } catch {
        // Strings, and tensors that are too large to print.
      }
    };
    depth++;
    try {
      const given = attempt(() => ({ kernel, inputs: asJson({ ...inputs }), attrs: asJson({ ...attrs }) }));
      const result = original.apply(this, args);
      if (given) attempt(() => print({ ...given, results: [result].flat().map(asJson) }));
      return result;
    } finally {
      depth--;
    }
  };
}

async function kernels(texts) {
  if (parseInt(tf.version_core) >= 2) {
    watch(tf.engine(), "runKernelFunc", (first, inputs, _, name, attrs) =>
      first?.inputs ? [first.kernelName, first.inputs, first.attrs] : [name, inputs, attrs],
    );
  } else {
    const backend = tf.backend();
    for (const method of Object.keys(Object.getPrototypeOf(backend))) {
      if (/^(read|write|move|dispose|buffer|make|num|time|memory|epsilon|float|constr)/.test(method)) continue;
      watch(backend, method, (...args) => [`backend.${method}`, {}, { args }]);
    }
  }
  if (!texts.length) await runTests(tf);
  for (const text of texts) new Function("tf", text)(tf);
}

const suite = ({ functions, methods }) => runTests(recordingLibrary(functions, methods));

process.on("unhandledRejection", () => {});
tf.setBackend("cpu")
  .then(() => ({ suite, scripts, kernels })[process.argv[2]](JSON.parse(fs.readFileSync(0, "utf8"))))
  .catch((error) => {
    console.error(error.message);
    process.exit(1);
  });
