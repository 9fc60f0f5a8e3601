// Runs a graph model with tf.js's own executor on its cpu backend.
// Reads {model, inputs, nodes} as JSON, and writes each node's values to the folder argv[2].
const fs = require("node:fs");
const path = require("node:path");
const tf = require("@tensorflow/tfjs");

const folder = process.argv[2];
const ARRAYS = { float32: Float32Array, int32: Int32Array, bool: Uint8Array };

/** @param {string[]} files */
function bytesOf(files) {
  return new Uint8Array(Buffer.concat(files.map((file) => fs.readFileSync(file)))).buffer;
}

async function runModel({ model: file, inputs, nodes }) {
  const json = JSON.parse(fs.readFileSync(file, "utf8"));
  const shards = json.weightsManifest.flatMap(({ paths }) => paths);
  const model = await tf.loadGraphModel(tf.io.fromMemory({
    ...json,
    weightSpecs: json.weightsManifest.flatMap(({ weights }) => weights),
    weightData: bytesOf(shards.map((shard) => path.join(path.dirname(file), shard))),
  }));
  const feeds = Object.fromEntries(inputs.map(({ name, shape, dtype, values }) =>
    [name, tf.tensor(new ARRAYS[dtype](bytesOf([values])), shape, dtype)]));
  return [await model.executeAsync(feeds, nodes)].flat().map((tensor, index) => {
    const values = path.join(folder, `${index}.out`);
    fs.writeFileSync(values, ARRAYS[tensor.dtype].from(tensor.dataSync()));
    return { shape: tensor.shape, dtype: tensor.dtype, values };
  });
}

async function main() {
  tf.enableProdMode();
  await tf.setBackend("cpu");
  const results = await runModel(JSON.parse(fs.readFileSync(0, "utf8")));
  fs.writeFileSync(path.join(folder, "results.json"), JSON.stringify(results));
}

main();
