// The runner as playground/gpu/context.py calls it.
(function () {
  "use strict";
  /** @type {any} */
  var Playground = self.Playground || (self.Playground = { services: {} });
  var runner = Playground.runner;

  // A worker that dies closes nothing, so the runs unused for longest are closed for it.
  var MAX_RUNS = 8;
  /** @type {{id: number, run: any}[]} */
  var runs = [];
  var lastId = 0;
  // Runs share their context's error flag, so batches take turns.
  /** @type {Promise<unknown> | null} */
  var lastBatch = null;

  /**
   * Takes a run off the list.
   * @param {number} id
   */
  function take(id) {
    for (var i = 0; i < runs.length; i++) if (runs[i].id === id) return runs.splice(i, 1)[0];
    return null;
  }

  /**
   * A refusal is an answer; anything else is thrown on.
   * @param {any} error
   */
  function refused(error) {
    if (!error.kind) throw error;
    return { payload: { refusal: { kind: error.kind, message: error.message } }, buffers: [] };
  }

  /** @param {(resolve: (reply: any) => void, reject: (error: any) => void) => void} batch */
  function inTurn(batch) {
    function start() {
      return new Promise(batch);
    }
    function forget() {}
    var outcome = lastBatch ? lastBatch.then(start) : start();
    lastBatch = outcome.then(forget, forget);
    return outcome;
  }

  Playground.services["gl.open"] = function (/** @type {any} */ payload) {
    var run;
    try {
      run = new runner.Run(payload.profile, payload.webgl);
    } catch (error) {
      return refused(error);
    }
    runs.push({ id: ++lastId, run: run });
    if (runs.length > MAX_RUNS) runs.splice(0, 1)[0].run.close();
    return { payload: { run: lastId, capabilities: run.gpu.capabilities }, buffers: [] };
  };

  Playground.services["gl.execute"] = function (
    /** @type {any} */ payload,
    /** @type {ArrayBuffer[]} */ buffers
  ) {
    var entry = take(payload.run);
    if (!entry) throw new Error("the run was closed");
    var run = entry.run;
    runs.push(entry);
    // The driver's other threads can compile while this batch waits for its turn.
    var building = run.startBuilds(payload);
    return inTurn(function (resolve, reject) {
      run.execute(
        payload,
        buffers,
        function (/** @type {any} */ error, /** @type {any} */ outcome) {
          run.gpu.programs.release(building);
          if (error) return reject(error);
          var reads = outcome.reads.map(function (/** @type {ArrayBufferView} */ values) {
            return values.buffer;
          });
          resolve({ payload: { builds: outcome.builds }, buffers: reads });
        }
      );
    }).then(null, refused);
  };

  Playground.services["gl.measure"] = function (/** @type {any} */ payload) {
    return new Promise(function (resolve, reject) {
      Playground.device.measure(function (/** @type {any} */ error, /** @type {any} */ profile) {
        if (error) reject(error);
        else resolve({ payload: { profile: profile }, buffers: [] });
      }, payload.profile);
    }).then(null, refused);
  };

  Playground.services["gl.close"] = function (/** @type {any} */ payload) {
    var entry = take(payload.run);
    if (entry) entry.run.close();
    return { payload: {}, buffers: [] };
  };
})();
