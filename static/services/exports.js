// What the exports need to know of the page.
(function () {
  "use strict";
  self.Playground.services["export.address"] = () => ({
    payload: location.origin + location.pathname,
    buffers: [],
  });
})();
