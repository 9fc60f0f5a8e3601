// Tells a browser that cannot start Pyodide so. ES5, since it has to run in that browser.
(function () {
  "use strict";

  var needs = ["WebAssembly", "Worker", "DecompressionStream"];
  var missing = needs.filter(function (name) {
    return !(name in window);
  });
  var line = document.getElementById("loading");
  if (missing.length && line) {
    line.textContent =
      "This browser cannot run the playground: it lacks " + missing.join(" and ") +
      ". Open the same link in a current Chrome, Firefox or Safari.";
    document.documentElement.setAttribute("data-unsupported", "");
  }
})();
