// Watches tf.js's cache of programs, which every release since 0.6.1 reaches
// through the backend's `getAndSaveBinary(key, build)`.
(function () {
  "use strict";
  const { tfjs } = self.Playground;

  /** Thrown through tf.js on purpose. */
  const ABANDONED = (tfjs.ABANDONED = {});

  /**
   * The shader that `build` generates. The build is abandoned before anything is compiled.
   * @param {any} recorder @param {() => unknown} build
   */
  function sourceOf(recorder, build) {
    let source = null;
    recorder.onSource = (/** @type {any} */ shader) => {
      source = shader.source;
      shader.gl.deleteShader(shader.handle);
      throw ABANDONED;
    };
    try {
      build();
    } catch {
      // If it was the generator that threw, there is no source to compare.
    } finally {
      recorder.onSource = null;
    }
    return source;
  }

  /**
   * @param {any} backend @param {any} recorder
   * @param {() => boolean} avoidsCollisions Whether a program with the wrong source is rebuilt.
   */
  tfjs.watchProgramCache = (backend, recorder, avoidsCollisions) => {
    /** @type {(key: string, build: () => unknown) => unknown} */
    let getAndSave;
    /** The shader behind each key. @type {Map<string, any>} */
    const shaders = new Map();

    /** @param {string} key @param {() => unknown} build */
    function get(key, build) {
      let built;
      recorder.onSource = (/** @type {any} */ shader) => (built = shader);
      try {
        const binary = getAndSave(key, build);
        if (built) shaders.set(key, built);
        return binary;
      } finally {
        recorder.onSource = null;
      }
    }

    /**
     * An edit is for one step: the others still find the release's own program under the key.
     * @param {string} key @param {string} editKey @param {() => unknown} build
     */
    function getEdited(key, editKey, build) {
      const { step } = recorder;
      recorder.step = null;
      try {
        get(key, build);
        shaders.get(key).firstStep ??= step.index;
      } catch {
        // That the original does not compile is the usual reason for an edit.
      } finally {
        recorder.step = step;
      }
      const binary = get(editKey, build);
      if (shaders.has(key)) shaders.get(editKey).original = shaders.get(key).source;
      return binary;
    }

    /** @param {typeof getAndSave} original @param {string} key @param {() => unknown} build */
    function getAndSaveBinary(original, key, build) {
      getAndSave = original;
      const { step } = recorder;
      const cached = shaders.get(key);
      const editKey = `${key} as edited for step ${step?.index}`;
      if (shaders.has(editKey)) return get(editKey, build);
      if (recorder.nextEdit() && !step.shaders.has(cached)) return getEdited(key, editKey, build);
      const clean = cached && step ? sourceOf(recorder, build) : null;
      if (clean !== null && clean !== cached.source) {
        if (avoidsCollisions()) return get(key + clean, build);
        step.collisions.set(cached, clean);
      }
      return get(key, build);
    }
    recorder.intercept(backend, "getAndSaveBinary", getAndSaveBinary);
  };
})();
