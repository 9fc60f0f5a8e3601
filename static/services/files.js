// The site's own files as text, for frames and exports, which cannot load them by address.
(function () {
  "use strict";
  /** @type {Map<string, Promise<string>>} */
  const files = new Map();

  /** A script that this page loaded is fetched as it was then. @param {string} path */
  async function fetchText(path) {
    const loaded = [...document.scripts].find(({ src }) => src.includes(`/${path}?`));
    const response = await (loaded ? fetch(loaded.src) : fetch(path, { cache: "no-cache" }));
    if (!response.ok) throw new Error(`${path} could not be loaded (HTTP ${response.status})`);
    return response.text();
  }

  /** @param {string} path */
  function siteFile(path) {
    const text = files.get(path) ?? fetchText(path);
    files.set(path, text);
    text.catch(() => files.delete(path));
    return text;
  }

  /** @param {string[]} groups Keys of scripts.json. */
  async function siteScripts(...groups) {
    const listed = JSON.parse(await siteFile("scripts.json"));
    return Promise.all(groups.flatMap((group) => listed[group]).map(siteFile));
  }

  Object.assign(self.Playground, { siteFile, siteScripts });
})();
