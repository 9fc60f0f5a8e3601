(function () {
  "use strict";
  self.Playground.device.largeConstants = function () { return []; };
})();
