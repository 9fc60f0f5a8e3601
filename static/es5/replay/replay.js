// Runs a recording (playground/tools/exports/replay.py) on this device, and judges it.
(function () {
  "use strict";
  /** @type {any} */
  var Playground = self.Playground || (self.Playground = { services: {} });
  var replay = Playground.replay || (Playground.replay = {});

  /**
   * A step with a null verdict had nothing to check, or depends on one that failed.
   * One whose shader did not build has that, its log, and the line at fault or 0.
   * @typedef {{verdict: string | null, message: string, shader?: string, log?: string,
   *   line?: number}} Judgement
   */

  /** @param {string | null} verdict */
  replay.failed = function (verdict) {
    return Boolean(verdict) && !/^(match|precision|compiled)$/.test(String(verdict));
  };

  /** @param {any} needs @param {any} gpu @returns {string[]} */
  function lacks(needs, gpu) {
    var has = gpu.capabilities;
    var missing = [];
    if (needs.size > has.max_texture_size) {
      missing.push(
        "textures of " + needs.size + " texels a side (it has " + has.max_texture_size + ")"
      );
    }
    if (needs.units > has.texture_units) {
      missing.push(needs.units + " texture units (it has " + has.texture_units + ")");
    }
    needs.textures.forEach(function (/** @type {string} */ format) {
      if (!gpu.formats[format].holds) missing.push(format + " textures");
      else if (needs.targets.indexOf(format) >= 0 && !gpu.formats[format].renders) {
        missing.push("rendering to " + format);
      }
    });
    if (needs.targets_at_once > has.render_targets) {
      missing.push(needs.targets_at_once + " targets in one draw");
    }
    return missing;
  }

  /** @param {any} check @param {any[]} reads @param {number} index */
  function elementAt(check, reads, index) {
    for (var read = check.read; ; read++) {
      var isBytes = reads[read] instanceof Uint8Array;
      var values = isBytes ? new Float32Array(reads[read].buffer) : reads[read];
      var stride = isBytes ? 1 : 4 / check.lanes;
      if (index * stride < values.length) {
        var value = values[index * stride];
        if (check.whole) return Math.floor(value + 0.5);
        return Math.abs(value) === check.infinity ? value * Infinity : value;
      }
      index -= values.length / stride;
    }
  }

  /** @param {number} value */
  function float32(value) {
    return new Float32Array([value])[0];
  }

  /** @param {any} check @param {(number | string)[]} row As replay_checks.py writes it. */
  function sampleOf(check, row) {
    // The text has only enough digits to tell float32 values apart.
    var stored = check.whole ? Number : float32;
    return {
      index: Number(row[0]),
      expected: stored(Number(row[1])),
      tolerance: Number(row[2]),
      recorded: stored(Number(row[3])),
    };
  }

  /** @param {number} value */
  function shown(value) {
    return Number(value.toPrecision(8));
  }

  /** @param {any} step @returns {Judgement} */
  function carried(step) {
    var note = "as recorded, since it cannot be tried again here: ";
    return { verdict: step.recorded.verdict, message: note + step.recorded.message };
  }

  /** @param {number} a @param {number} b @param {number} tolerance */
  function within(a, b, tolerance) {
    return a === b || (isNaN(a) && isNaN(b)) || Math.abs(a - b) <= tolerance;
  }

  /** @param {any} step @param {any[]} reads @returns {Judgement} */
  function judgeValues(step, reads) {
    var checked = 0;
    var size = 0;
    var asRecorded = true;
    // A step may fail for the harm that its rounding does later, which no sample of it shows.
    var hidesFailure = replay.failed(step.recorded.verdict);
    /** @type {string[]} */
    var wrong = [];
    /** @type {string[]} */
    var loose = [];
    step.checks.forEach(function (/** @type {any} */ check) {
      size += check.size;
      check.samples.forEach(function (/** @type {any[]} */ row) {
        var sample = sampleOf(check, row);
        var value = elementAt(check, reads, sample.index);
        checked++;
        asRecorded = asRecorded && within(value, sample.recorded, 0);
        hidesFailure = hidesFailure && within(sample.recorded, sample.expected, sample.tolerance);
        if (within(value, sample.expected, sample.tolerance)) return;
        var isLoose = within(value, sample.expected, sample.tolerance + Number(check.slack));
        (isLoose ? loose : wrong).push("element " + sample.index + " of " + check.name + " is " +
          shown(value) + " and should be " + shown(sample.expected));
      });
    });
    if (hidesFailure && !asRecorded && !wrong.length) return carried(step);
    var scope = checked === size ? size + " values" : checked + " values sampled from " + size;
    var off = wrong.concat(loose);
    // The same bits get the same verdict, and the playground's judge knows more than this one.
    var verdict =
      (asRecorded && step.recorded.verdict) ||
      (wrong.length ? "mismatch" : loose.length ? "precision" : "match");
    if (asRecorded && verdict !== "match" && !off.length) {
      return { verdict: verdict, message: "the same values as recorded. " + step.recorded.message };
    }
    if (!off.length) return { verdict: verdict, message: "all " + scope + " are right." };
    var how = replay.failed(verdict) ? " are wrong: " : " differ, as rounding explains: ";
    return { verdict: verdict, message: off.length + " of " + scope + how + off[0] + "." };
  }

  /** @param {any} recording @param {string} kind */
  function verdictOfRefusal(recording, kind) {
    return recording.refusal_verdicts[kind] || "limit";
  }

  /**
   * @param {any} recording @param {any} step @param {any} outcome @param {string[]} sources
   * @returns {Judgement}
   */
  function judge(recording, step, outcome, sources) {
    var draws = step.commands.filter(function (/** @type {any} */ command) {
      return command.op === "draw";
    });
    var isReadable = true;
    for (var i = 0; i < draws.length; i++) {
      var build = outcome.builds[i];
      isReadable = isReadable && build.ok;
      if (build.ok || draws[i].readBack) continue;
      var refusal = build.refusals[0];
      var logged = /\b\d+:(\d+)/.exec(build.log);
      return {
        verdict: refusal ? verdictOfRefusal(recording, refusal.kind) : "compile-error",
        message:
          "a shader did not build. " +
          (refusal ? refusal.message : build.log.split("\n")[0] || "The driver gave no log."),
        shader: sources[draws[i].fragment],
        log: build.log,
        line: (refusal ? refusal.line : logged && Number(logged[1])) || 0,
      };
    }
    if (step.carried || (!isReadable && replay.failed(step.recorded.verdict))) return carried(step);
    if (step.checks.length && isReadable) return judgeValues(step, outcome.reads);
    if (!draws.length || !isReadable) return { verdict: null, message: "no values to check." };
    return { verdict: "compiled", message: "its shaders build; it has no values to check." };
  }

  /** @param {any} recording @param {any} error @returns {Judgement} */
  function judgeError(recording, error) {
    var verdict = error.kind ? verdictOfRefusal(recording, error.kind) : "engine-error";
    return { verdict: verdict, message: error.message + "." };
  }

  /** @param {any} recording @param {Judgement[]} judgements @returns {Judgement} */
  function conclude(recording, judgements) {
    var verdicts = judgements.map(function (judgement) {
      return judgement.verdict;
    });
    var first = verdicts.map(replay.failed).indexOf(true);
    if (first < 0) first = verdicts.indexOf("precision");
    var unchecked = recording.steps.filter(
      function (/** @type {any} */ step, /** @type {number} */ i) {
        return verdicts[i] === "compiled" && replay.failed(step.recorded.verdict);
      }
    );
    if (unchecked.length && !verdicts.some(replay.failed)) {
      var message = unchecked[0].title + " failed when recorded, but its shaders build here.";
      return { verdict: "compiled", message: message };
    }
    if (first >= 0) {
      return {
        verdict: verdicts[first],
        message: recording.steps[first].title + ": " + judgements[first].message,
      };
    }
    return verdicts.indexOf("match") < 0
      ? { verdict: "compiled", message: "Every shader builds. There are no values to check." }
      : { verdict: "match", message: "Every value that was checked is right." };
  }

  /**
   * @param {any} recording
   * @param {object} profile What to emulate; `{name: "native"}` for nothing.
   * @param {(step: any, judgement: Judgement) => void} onStep
   * @param {(conclusion: Judgement) => void} done
   */
  replay.run = function (recording, profile, onStep, done) {
    /** @type {any} */
    var run;
    try {
      run = new Playground.runner.Run(profile, recording.needs.webgl);
      var missing = lacks(recording.needs, run.gpu);
      if (missing.length)
        throw Playground.runner.refusal("limit", "it lacks " + missing.join(", and "));
    } catch (error) {
      var refusal = judgeError(recording, error);
      var advice = error.kind === "no-webgl" ? "" : " Record it again under the profile below.";
      refusal.message = "This device cannot run the recording: " + refusal.message + advice;
      return done(refusal);
    }
    var sources = recording.shaders.map(function (/** @type {number[]} */ numbers) {
      return numbers
        .map(function (number) {
          return recording.lines[number];
        })
        .join("\n");
    });
    /** @type {Judgement[]} */
    var judgements = [];
    /** @type {boolean[]} */
    var tainted = [];

    function finish() {
      run.close();
      done(conclude(recording, judgements));
    }

    /** @param {any} step @param {any} error @param {any} outcome */
    function settle(step, error, outcome) {
      var isMoot =
        !error &&
        step.inputs.some(function (/** @type {number} */ input) {
          return tainted[input];
        });
      var judgement = error
        ? judgeError(recording, error)
        : isMoot
          ? { verdict: null, message: "not judged, since a step before it failed." }
          : judge(recording, step, outcome, sources);
      tainted.push(isMoot || replay.failed(judgement.verdict));
      judgements.push(judgement);
      onStep(step, judgement);
      setTimeout(error ? finish : next, 0);
    }

    function next() {
      var step = recording.steps[judgements.length];
      if (!step) return finish();
      /** @type {ArrayBuffer[]} */
      var buffers = [];
      try {
        step.commands.forEach(function (/** @type {any} */ command) {
          if (command.upload) command.buffer = buffers.push(replay.upload(command)) - 1;
        });
      } catch (error) {
        return settle(step, error, null);
      }
      run.execute({ sources: sources, commands: step.commands }, buffers, settle.bind(null, step));
    }

    next();
  };
})();
