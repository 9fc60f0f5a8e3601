// What the exports and the remedies need to know of the page.
(function () {
  "use strict";
  const { services, siteFile, siteScripts } = self.Playground;

  /** What a link for someone else starts with: the address given to the build, or this one. */
  function publicAddress() {
    const given = document.querySelector("meta[name=public-address]")?.getAttribute("content");
    return given || location.origin + location.pathname;
  }
  self.Playground.publicAddress = publicAddress;

  services["export.address"] = () => ({ payload: publicAddress(), buffers: [] });

  services["export.device"] = async () => ({ payload: await siteScripts("device"), buffers: [] });

  // The function alone, without its types.
  services["tfjs.moveToCpu"] = async () => {
    const file = await siteFile("frame/cpu-kernels.js");
    const text = file.slice(file.indexOf("function ("), file.lastIndexOf(";"));
    return { payload: text.replace(/\/\*\*.*?\*\/ /g, ""), buffers: [] };
  };
})();
