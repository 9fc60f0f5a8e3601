// Executes a Plan (playground/core/plan.py), batch by batch, without holding up the page.
(function () {
  "use strict";
  /** @type {any} */
  var Playground = self.Playground || (self.Playground = { services: {} });
  var runner = Playground.runner || (Playground.runner = {});

  // How long to work before the page gets a turn.
  var SLICE_MS = 30;
  var QUICK_MS = 25;
  var LOST = "the WebGL context was lost: the GPU was reset or ran out of memory";

  /** @typedef {{handle: WebGLTexture, width: number, height: number, format: string}} Texture */
  /**
   * A piece of work. It returns false to be called again later.
   * @typedef {() => boolean | void} Task
   */
  /** @typedef {{sources: string[], commands: any[]}} Batch As playground/gpu/wire.py writes it. */
  /** @typedef {{builds: object[], reads: any[]}} Outcome */

  /** @param {Task[]} tasks @param {() => void} check @param {(error: unknown) => void} done */
  function work(tasks, check, done) {
    var next = 0;
    (function resume() {
      var deadline = Date.now() + SLICE_MS;
      try {
        check();
        while (next < tasks.length) {
          var waits = tasks[next]() === false;
          if (!waits) next++;
          // Timers crawl in a hidden tab, where there is nobody to keep waiting.
          if (waits || (Date.now() > deadline && !document.hidden))
            return void setTimeout(resume, 0);
        }
      } catch (error) {
        return done(error);
      }
      done(null);
    })();
  }

  /**
   * One run's textures. Runs share a context, so no task counts on state left by another.
   * @constructor
   * @param {any} profile
   * @param {number | null} webgl
   */
  function Run(profile, webgl) {
    this.gpu = runner.gpuFor(profile, webgl);
    /** @type {Record<number, Texture>} */
    this.textures = {};
    this.spares = new runner.Spares(this.gpu.gl);
    /** @type {WebGLSync | null} */
    this.fence = null;
    this.closed = false;
  }

  Run.prototype.check = function () {
    if (this.gpu.gl.isContextLost()) throw new Error(LOST);
    if (this.closed) throw new Error("the run was closed");
  };

  /** @param {number} id */
  Run.prototype.texture = function (id) {
    if (!this.textures[id])
      throw new Error("the plan uses texture " + id + ", which does not exist");
    return this.textures[id];
  };

  /** @param {any} command @param {ArrayBuffer[]} buffers */
  Run.prototype.create = function (command, buffers) {
    var gpu = this.gpu;
    var limit = gpu.capabilities.max_texture_size;
    if (command.width > limit || command.height > limit) {
      throw runner.refusal(
        "texture-size",
        "a texture of " +
          command.width +
          "\u00d7" +
          command.height +
          " texels is over this device's limit of " +
          limit +
          " a side"
      );
    }
    if (!gpu.formats[command.format] || !gpu.formats[command.format].holds) {
      throw runner.refusal("render-target", "this device has no " + command.format + " textures");
    }
    var Values = runner.arrayType(command.format);
    var values = command.buffer === undefined ? null : new Values(buffers[command.buffer]);
    this.free(command.texture);
    this.textures[command.texture] =
      (!values && this.spares.take(command)) ||
      runner.createTexture(gpu, command.width, command.height, command.format, values);
  };

  /**
   * Draws the bands from `first` to below `last`.
   * @param {any} command @param {object} program @param {number} first @param {number} last
   */
  Run.prototype.draw = function (command, program, first, last) {
    var gl = this.gpu.gl;
    var target = this.texture(command.target);
    if (!this.gpu.formats[target.format].renders) {
      throw runner.refusal("render-target", "this device cannot render to " + target.format);
    }
    /** @type {Record<string, WebGLTexture>} */
    var samplers = {};
    for (var name in command.samplers) samplers[name] = this.texture(command.samplers[name]).handle;
    runner.useProgram(gl, program, samplers, command.uniforms);
    var top = Math.floor((target.height * first) / command.bands);
    var bottom = Math.floor((target.height * last) / command.bands);
    gl.enable(gl.SCISSOR_TEST);
    gl.scissor(0, top, target.width, bottom - top);
    var targets = [target].concat((command.more_targets || []).map(this.texture, this));
    runner.withTargets(this.gpu, targets, function () {
      gl.drawArrays(gl.TRIANGLE_STRIP, 0, 4);
    });
    gl.disable(gl.SCISSOR_TEST);
  };

  /** @param {number} id */
  Run.prototype.free = function (id) {
    if (this.textures[id]) this.spares.keep(this.textures[id]);
    delete this.textures[id];
  };

  /** Waits for the GPU. Before a context says that it is lost, its reads already give zeros. */
  Run.prototype.requireAnswer = function () {
    var gl = this.gpu.gl;
    var pixel = runner.createTexture(this.gpu, 1, 1, "rgba8", new Uint8Array([255, 255, 255, 255]));
    var answer = runner.readDirectly(gl, pixel);
    gl.deleteTexture(pixel.handle);
    if (answer[0] !== 255) throw new Error(LOST);
  };

  /** Whether the GPU has done all that it was given. WebGL 1 can only wait for that. */
  Run.prototype.isIdle = function () {
    var gl = this.gpu.gl;
    if (this.gpu.webgl === 1 || document.hidden) {
      this.requireAnswer();
    } else if (!this.fence) {
      this.fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
      gl.flush();
      return false;
    } else if (gl.getSyncParameter(this.fence, gl.SYNC_STATUS) === gl.UNSIGNALED) {
      return false;
    }
    if (this.fence) gl.deleteSync(this.fence);
    this.fence = null;
    return true;
  };

  Run.prototype.throwErrors = function () {
    var gl = this.gpu.gl;
    var code = runner.takeError(gl);
    this.check();
    if (code === gl.OUT_OF_MEMORY) throw runner.refusal("memory", "the GPU ran out of memory");
    if (code === gl.INVALID_OPERATION) {
      throw new Error(
        "WebGL refused a draw (INVALID_OPERATION), as it does when a shader writes" +
          " no output, or its samplers or output are of another type than their textures"
      );
    }
    if (code) throw new Error("WebGL reported the error 0x" + code.toString(16));
    this.requireAnswer();
  };

  /**
   * Waits for the GPU after a draw's first band, and sends more bands at a time while it is quick.
   * @param {Run} run @param {any} command @param {any} program
   * @returns {Task}
   */
  function drawing(run, command, program) {
    var sent = 0;
    var atOnce = 1;
    var sentAt = 0;
    return function () {
      if (!program.build.ok) return true;
      if (sent && !run.isIdle()) return false;
      if (sent === command.bands) return true;
      if (Date.now() - sentAt < QUICK_MS) atOnce *= 4;
      var first = sent;
      sent = Math.min(first + atOnce, command.bands);
      run.draw(command, program, first, sent);
      sentAt = Date.now();
      return command.bands === 1;
    };
  }

  /**
   * Reads go as late as they can, so that the GPU is waited for once and not at every step.
   * @param {Run} run @param {any[]} commands @param {any[]} programs @param {ArrayBuffer[]} buffers
   * @param {Outcome} outcome
   */
  function schedule(run, commands, programs, buffers, outcome) {
    var isIdle = run.isIdle.bind(run);
    /** @type {Task[]} */
    var tasks = [];
    /** @type {Task[]} */
    var deferred = [];
    /** @type {Record<number, boolean>} */
    var unread = {};
    var draws = 0;

    function catchUp() {
      if (deferred.length && run.gpu.webgl === 2) tasks.push(isIdle);
      tasks = tasks.concat(deferred);
      deferred = [];
      unread = {};
    }

    commands.forEach(function (command) {
      var id = command.op === "draw" ? command.target : command.texture;
      if (command.op === "read") {
        unread[id] = true;
        deferred.push(function () {
          outcome.reads.push(runner.readTexture(run.gpu, run.texture(id)));
        });
      } else if (command.op === "free") {
        (unread[id] ? deferred : tasks).push(run.free.bind(run, id));
      } else {
        if (unread[id]) catchUp();
        if (command.op === "create") return void tasks.push(run.create.bind(run, command, buffers));
        tasks.push(drawing(run, command, programs[draws++]));
      }
    });
    catchUp();
    return tasks;
  }

  /**
   * Starts the build of each draw's program, and waits for none.
   * @param {Batch} batch
   * @returns {any[]} To hand back with `gpu.programs.release`.
   */
  Run.prototype.startBuilds = function (batch) {
    var gpu = this.gpu;
    var sources = batch.sources;
    this.check();
    return batch.commands
      .filter(function (command) {
        return command.op === "draw";
      })
      .map(function (draw) {
        return gpu.programs.acquire(gpu, sources[draw.vertex], sources[draw.fragment]);
      });
  };

  /**
   * @param {Batch} batch
   * @param {ArrayBuffer[]} buffers
   * @param {(error: any, outcome: Outcome) => void} done
   */
  Run.prototype.execute = function (batch, buffers, done) {
    var run = this;
    var gpu = this.gpu;
    /** @type {Outcome} */
    var outcome = { builds: [], reads: [] };
    /** @type {any[]} */
    var programs = [];

    /** @param {unknown} error */
    function finish(error) {
      gpu.programs.release(programs);
      if (error) runner.takeError(gpu.gl);
      done(error, outcome);
    }

    try {
      programs = run.startBuilds(batch);
    } catch (error) {
      return finish(error);
    }
    /** @type {Task[]} */
    var builds = programs.map(function (program) {
      return function () {
        if (!document.hidden && !gpu.programs.isReady(program)) return false;
        outcome.builds.push(gpu.programs.buildOf(gpu.gl, program));
        return true;
      };
    });
    var tasks = builds.concat(schedule(run, batch.commands, programs, buffers, outcome));
    work(tasks.concat(run.throwErrors.bind(run)), run.check.bind(run), finish);
  };

  /** Frees the textures. A batch that is under way stops. */
  Run.prototype.close = function () {
    this.closed = true;
    for (var id in this.textures) this.free(Number(id));
    this.spares.trim(0);
    if (this.fence) this.gpu.gl.deleteSync(this.fence);
    this.fence = null;
  };

  runner.Run = Run;
  runner.work = work;
})();
