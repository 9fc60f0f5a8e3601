// Hands the exporter the scripts that go into a replay file, as this page loaded them.
(function () {
  "use strict";
  /** @type {any} */
  var Playground = self.Playground || (self.Playground = { services: {} });

  var WANTED = /\/es5\/(device|runner|replay)\/[\w-]*\.js(\?[^/]*)?$/;

  /**
   * Drops the lines that hold only comments, and indentation.
   * @param {string} source
   */
  function compact(source) {
    return source
      .replace(/^ *(\/\/.*|\/\*\*([^*]|\*(?!\/))*\*\/)\r?\n/gm, "")
      .replace(/^\s+/gm, "");
  }

  /** @param {Response} response */
  function textOf(response) {
    if (!response.ok) throw new Error("could not load " + response.url);
    return response.text().then(compact);
  }

  Playground.services["replay.scripts"] = function () {
    /** @type {Promise<string>[]} */
    var texts = [];
    for (var i = 0; i < document.scripts.length; i++) {
      var address = document.scripts[i].src;
      if (WANTED.test(address)) texts.push(fetch(address).then(textOf));
    }
    return Promise.all(texts).then(function (scripts) {
      return { payload: scripts, buffers: [] };
    });
  };
})();
