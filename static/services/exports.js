// What the exports and the remedies need to know of the page.
(function () {
  "use strict";
  const { services, siteFile } = self.Playground;

  services["export.address"] = () => ({
    payload: location.origin + location.pathname,
    buffers: [],
  });

  // The function alone, without its types.
  services["tfjs.moveToCpu"] = async () => {
    const file = await siteFile("frame/cpu-kernels.js");
    const text = file.slice(file.indexOf("function ("), file.lastIndexOf(";"));
    return { payload: text.replace(/\/\*\*.*?\*\/ /g, ""), buffers: [] };
  };
})();
