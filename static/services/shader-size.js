// Measures a pasted shader before any compiler is given it.
(function () {
  "use strict";
  const { services, device } = self.Playground;

  services["shader.excess"] = (/** @type {{source: string}} */ { source }) =>
    ({ payload: device.excess(source), buffers: [] });
})();
