// Hands the exporter the scripts that go into a replay file.
(function () {
  "use strict";
  const { services, siteScripts } = self.Playground;

  /** Drops the lines that hold only comments, and indentation. @param {string} source */
  function compact(source) {
    return source
      .replace(/^ *(\/\/.*|\/\*\*([^*]|\*(?!\/))*\*\/)\r?\n/gm, "")
      .replace(/^\s+/gm, "");
  }

  services["replay.scripts"] = async () => ({
    payload: (await siteScripts("device", "replay")).map(compact),
    buffers: [],
  });
})();
