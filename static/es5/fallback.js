// For a browser that cannot start Pyodide: says so, and measures the device all the same.
// ES5, since it has to run in that browser.
(function () {
  "use strict";

  Playground.offerMeasurement = function () {
    var banner = document.querySelector(".banner");
    if (!banner) return;
    var note = banner.appendChild(document.createElement("p"));
    var profileBox = banner.appendChild(document.createElement("div"));
    profileBox.id = "measurement";
    profileBox.style.padding = "0 12px 12px";
    note.textContent = "Measuring this device's GPU\u2026";
    Playground.device.measure(function (/** @type {any} */ error, /** @type {object} */ profile) {
      note.textContent = error
        ? "This device's GPU could not be measured: " + error.message + "."
        : "This is the device's profile. Load it in the playground on a desktop to emulate the " +
          "device there, or export a replay, which does run here.";
      if (!error) Playground.replay.offer(profileBox, profile);
    });
  };

  var needs = ["WebAssembly", "Worker", "DecompressionStream", "structuredClone"];
  var missing = needs.filter(function (name) {
    return !(name in window);
  });
  var line = document.getElementById("loading");
  if (missing.length && line) {
    line.textContent =
      "This browser cannot run the playground: it lacks " + missing.join(" and ") +
      ". Open the same link in a current Chrome, Firefox or Safari.";
    document.documentElement.setAttribute("data-unsupported", "");
    Playground.offerMeasurement();
  }
})();
