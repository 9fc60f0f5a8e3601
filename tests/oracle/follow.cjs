// What real JavaScript makes of scripts, on tf.js's cpu backend. They come as JSON on standard
// input, and each gives {events, error}: its calls of tf.scalar, tf.tensor and tf.ENV.set, in order.
const fs = require("node:fs");
const vm = require("node:vm");
const tf = require("@tensorflow/tfjs");

const spell = (number) => (Object.is(number, -0) ? "-0" : String(number));
const settled = () => new Promise(setImmediate);
let error = null;

async function follow(script) {
  const events = [];
  globalThis.tf = {
    ...tf,
    ENV: { set: (_, value) => void events.push(() => ["text", value]) },
    scalar(value) {
      const tensor = tf.scalar(value);
      events.push(() => ["scalar", typeof value === "number" ? spell(value) : value]);
      return tensor;
    },
    tensor(values) {
      const tensor = tf.tensor(values);
      events.push(() => ["tensor", tensor.isDisposed ? null : Array.from(tensor.dataSync(), spell)]);
      return tensor;
    },
  };
  const globals = new Set(Object.keys(globalThis));
  error = null;
  try {
    await vm.runInThisContext(`(async () => {${script}\n})()`);
  } catch (thrown) {
    error = String(thrown);
  }
  await settled();
  for (const name of Object.keys(globalThis)) if (!globals.has(name)) delete globalThis[name];
  return { events: events.map((describe) => describe()), error };
}

async function main() {
  await tf.setBackend("cpu");
  const results = [];
  for (const script of JSON.parse(fs.readFileSync(0, "utf8"))) results.push(await follow(script));
  fs.writeFileSync(process.argv[2], JSON.stringify(results));
}

process.on("unhandledRejection", (thrown) => (error = String(thrown)));
main();
