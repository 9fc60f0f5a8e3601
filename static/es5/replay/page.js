// What a replay file shows. Everything recorded or logged goes in as text.
(function () {
  "use strict";
  /** @type {any} */
  var Playground = self.Playground || (self.Playground = { services: {} });
  var replay = Playground.replay || (Playground.replay = {});

  var CONTEXT_LINES = 3;

  /** @param {string} id */
  function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
  }

  /** @param {Element} parent @param {string} tag @param {string} [text] */
  function add(parent, tag, text) {
    var element = parent.appendChild(document.createElement(tag));
    element.textContent = text || "";
    return element;
  }

  /** @param {Element} parent @param {any} judgement @param {string} [subject] */
  function addVerdict(parent, judgement, subject) {
    if (judgement.verdict) add(parent, "b", judgement.verdict + " \u2014 ");
    add(parent, "span", (subject ? subject + ": " : "") + judgement.message);
  }

  /** The lines around the one at fault, or all. @param {any} judgement */
  function excerpt(judgement) {
    var line = judgement.line;
    return judgement.shader
      .split("\n")
      .map(function (/** @type {string} */ text, /** @type {number} */ i) {
        return (i + 1 === line ? "> " : "  ") + (i + 1) + "  " + text.trim();
      })
      .slice(Math.max(0, line - 1 - CONTEXT_LINES), line ? line + CONTEXT_LINES : undefined)
      .join("\n");
  }

  /**
   * Text to copy, by means that old browsers have.
   * @param {Element} parent
   * @param {object} data
   */
  replay.offer = function (parent, data) {
    parent.textContent = "";
    var area = /** @type {HTMLTextAreaElement} */ (add(parent, "textarea"));
    area.value = JSON.stringify(data, null, 1);
    area.rows = 10;
    area.style.cssText =
      "display: block; width: 100%; box-sizing: border-box; font: 12px monospace";
    area.setAttribute("aria-label", "Text to paste into the playground");
    var button = add(parent, "button", "Copy");
    button.onclick = function () {
      area.focus();
      area.setSelectionRange(0, area.value.length);
      button.textContent = document.execCommand("copy") ? "Copied" : "Selected: copy it by hand";
    };
  };

  /** @param {any} recording @param {any} profile */
  function play(recording, profile) {
    var root = document.documentElement;
    var banner = byId("verdict");
    var isEmulated = profile.name !== "native";
    // The format that playground/sources/logs/replay_result.py reads.
    /** @type {any} */
    var result = {
      replay_result: 1,
      verdict: "",
      message: "",
      link: recording.link,
      steps: [],
      profile: null,
      failed_builds: [],
    };
    root.setAttribute("data-state", "running");
    banner.textContent = "Running\u2026";
    banner.className = byId("steps").textContent = byId("actions").textContent = "";

    /** @param {any} step @param {any} judgement */
    function showStep(step, judgement) {
      var row = add(byId("steps"), "div");
      addVerdict(add(row, "p"), judgement, step.title);
      if (judgement.log) add(row, "pre", judgement.log);
      if (judgement.shader) add(row, "pre", excerpt(judgement));
      if (judgement.verdict) result.steps.push(row.children[0].textContent);
      if (judgement.shader && !result.failed_builds.length) {
        result.failed_builds.push({ log: judgement.log, shader: judgement.shader });
      }
    }

    /** @param {any} conclusion */
    function showConclusion(conclusion) {
      result.verdict = conclusion.verdict;
      result.message =
        (isEmulated ? "With " + profile.name + " emulated: " : "") + conclusion.message;
      banner.textContent = "";
      banner.className = replay.failed(result.verdict) ? "failed" : "passed";
      addVerdict(banner, result);
      // Offered before measuring too, in case a driver does not survive that.
      replay.offer(byId("result"), result);
      Playground.device.measure(
        function (/** @type {unknown} */ error, /** @type {object} */ measured) {
          result.profile = error ? null : measured;
          replay.offer(byId("result"), result);
          if (recording.profile.name !== "native") {
            var label = isEmulated ? "with nothing" : "with " + recording.profile.name;
            add(byId("actions"), "button", "Run again " + label + " emulated").onclick =
              function () {
                play(recording, isEmulated ? { name: "native" } : recording.profile);
              };
          }
          root.setAttribute("data-verdict", result.verdict);
          root.setAttribute("data-state", "done");
        }
      );
    }

    /**
     * Runs the same steps as they were recorded under other flags.
     * @param {any} conclusion @param {number} index @param {string[]} passing
     */
    function tryVariants(conclusion, index, passing) {
      var variant = (recording.variants || [])[index];
      if (!variant) {
        var flags = passing.length ? passing.join("; ") : "none of those tried";
        if (index) conclusion.message += " Flags that pass on this device: " + flags + ".";
        return showConclusion(conclusion);
      }
      var other = Object.create(recording);
      other.needs = variant.needs;
      other.steps = variant.steps;
      replay.run(other, profile, function () {}, function (/** @type {any} */ judgement) {
        showStep({ title: "With " + variant.settings }, judgement);
        var passes = /^(match|precision)$/.test(judgement.verdict);
        tryVariants(conclusion, index + 1, passes ? passing.concat(variant.settings) : passing);
      });
    }

    replay.run(recording, profile, showStep, function (/** @type {any} */ conclusion) {
      tryVariants(conclusion, 0, []);
    });
  }

  /** @param {any} recording */
  replay.show = function (recording) {
    var recorded = recording.recorded;
    add(byId("recorded"), "span", "Recorded with " + recording.engine + ", under the profile " +
      recording.profile.name + ", on " + recorded.renderer + ": ");
    addVerdict(byId("recorded"), recorded);
    play(recording, { name: "native" });
  };
})();
