// Times the page from within, for `page.py`. It runs before the page's own scripts.
(function () {
  "use strict";

  /** @param {() => unknown} condition Tested at every change to the document. */
  function until(condition) {
    return new Promise((resolve) => {
      const observer = new MutationObserver(() => condition() && resolve(observer.disconnect()));
      observer.observe(document, { subtree: true, childList: true, attributes: true });
    });
  }

  /** The time by which the next frame has been painted. @returns {Promise<number>} */
  function painted() {
    return new Promise((resolve) => {
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
    });
  }

  const state = () => document.documentElement?.dataset.state;
  const verdict = () => document.documentElement.dataset.verdict;

  async function visit() {
    const readable = until(() => document.querySelector("#script .cm-line")).then(painted);
    const panes = until(() => document.querySelector("html[data-panes]")).then(painted);
    await until(() => state() === "done");
    const done = await painted();
    return { done, readable: await readable, panes: await panes, verdict: verdict() };
  }

  async function edit() {
    let start = 0;
    let longestTask = 0;
    const tasks = new PerformanceObserver((list) => {
      longestTask = Math.max(longestTask, ...list.getEntries().map((task) => task.duration));
    });
    tasks.observe({ type: "longtask" });
    addEventListener("beforeinput", () => (start = performance.now()), { once: true });
    await until(() => state() === "running");
    await until(() => state() === "done");
    const ms = (await painted()) - start;
    // Whatever the page still draws after the verdict counts too.
    await new Promise((resolve) => requestIdleCallback(resolve));
    await painted();
    tasks.disconnect();
    return { ms, longestTask, verdict: verdict() };
  }

  const stopwatch = {
    visit: visit(),
    /** @type {Promise<object> | null} */
    edit: null,

    expectEdit() {
      stopwatch.edit = edit();
    },

    async barePyodide() {
      const start = performance.now();
      const { loadPyodide } = await import(new URL("pyodide.mjs", location.href).href);
      await loadPyodide();
      return performance.now() - start;
    },

    /** @param {() => {data: () => Promise<Float32Array>}} script */
    async tfjs(script) {
      const start = performance.now();
      const values = await script().data();
      return { ms: performance.now() - start, values: [...values] };
    },
  };
  Object.assign(self, { stopwatch });
})();
