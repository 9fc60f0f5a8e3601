// Stands between the app and every hook. After an error of ours, or once it is switched off, each
// hook is the app's own method again, and the call that was under way ends as it would have.

export class Guard {
  /** @param {(error: unknown) => void} onFailure */
  constructor(onFailure) {
    this.onFailure = onFailure;
    this.isOff = false;
  }

  /** @param {unknown} error */
  fail(error) {
    if (this.isOff) return;
    this.isOff = true;
    this.onFailure(error);
  }

  /** @param {() => void} work */
  attempt(work) {
    try {
      if (!this.isOff) work();
    } catch (error) {
      this.fail(error);
    }
  }

  /** @type {import("../recorder/hooks.js").Intercept} */
  intercept = (object, name, replacement) => {
    const [guard, method] = [this, object?.[name]];
    if (typeof method !== "function") return;
    object[name] = function (/** @type {any[]} */ ...args) {
      if (guard.isOff) return method.apply(this, args);
      /** @type {{value?: unknown, error?: unknown} | undefined} */
      let outcome;
      const original = (/** @type {any[]} */ ...given) => {
        try {
          return (outcome = { value: method.apply(this, given) }).value;
        } catch (error) {
          outcome = { error };
          throw error;
        }
      };
      try {
        return replacement.call(this, original, ...args);
      } catch (error) {
        if (error === Playground.tfjs.ABANDONED) throw error;
        const threw = outcome && "error" in outcome;
        if (!threw || error !== outcome?.error) guard.fail(error);
        if (threw) throw outcome?.error;
        return outcome ? outcome.value : method.apply(this, args);
      }
    };
  };
}
