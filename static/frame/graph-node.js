// In the frame: one node of a graph model, run by the release's own executor.
(function () {
  "use strict";

  /** @param {any} tf @param {object[]} nodes */
  function load(tf, nodes) {
    const modelTopology = { node: nodes, versions: { producer: 1 } };
    const artifacts = { modelTopology, weightSpecs: [], weightData: new ArrayBuffer(0) };
    return tf.loadGraphModel({ load: async () => artifacts });
  }

  /** @param {any} tf @param {string} name @param {string} op */
  async function requireType(tf, name, op) {
    const { executor } = await load(tf, [{ name: "node", op }]);
    if (executor.graph.nodes.node.category) return;
    throw new Error(`its executor does not know ${op}, the type of the node ${name}`);
  }

  /**
   * @param {any} tf
   * @param {any} node As playground/sources/models/executor.py writes it.
   * @param {number} count Of its results.
   * @param {string | string[]} structure Their keys, if the step gives an object.
   */
  self.Playground.tfjs.runNode = async function (tf, node, count, structure) {
    const { op, attr, operands, passed } = node;
    for (const [name, type] of passed) await requireType(tf, name, type);
    /** @type {string[]} */
    const input = operands.map((/** @type {any} */ _, /** @type {number} */ n) => `operand${n}`);
    const model = await load(tf, [
      ...input.map((name) => ({ name, op: "Placeholder" })),
      { name: "node", op, input, attr: JSON.parse(attr) },
    ]);
    const outputs = Array.from({ length: count }, (_, n) => `node:${n}`);
    const results = tf.tidy(() => {
      const tensors = operands.map((/** @type {any} */ operand) =>
        Array.isArray(operand) ? tf.tensor(...operand) : operand);
      return model.execute(Object.fromEntries(input.map((name, n) => [name, tensors[n]])), outputs);
    });
    if (!Array.isArray(structure)) return results;
    return Object.fromEntries(structure.map((key, n) => [key, results[n]]));
  };
})();
