// Shows Python's Panel views and keeps them in step. `playground/app/ui/sync.py` is its peer.

import { element, provide } from "./dom.js";
import { renderHtml } from "./views/html.js";
import { renderShaderEditor } from "./views/shader-editor.js";

/** @param {string[]} urls Fetched together, run in order. */
function loadScripts(urls) {
  const loads = urls.map(
    (src) =>
      new Promise((resolve, reject) => {
        const onerror = () => reject(new Error(`${src} did not load`));
        const attributes = { src, async: false, onload: resolve, onerror };
        document.head.append(Object.assign(document.createElement("script"), attributes));
      }),
  );
  return Promise.all(loads);
}

/**
 * `<html data-panes>` says that they are there.
 * @param {import("./channel.js").Channel} channel
 * @param {string[]} scripts Bokeh's and Panel's.
 */
export async function showPanes(channel, scripts) {
  const loading = loadScripts(scripts);
  await channel.call("installPanes");
  // Python makes its half while the page reads these.
  await Promise.all([channel.call("ui.makePanes"), loading]);
  const { Bokeh } = /** @type {any} */ (self);
  Bokeh.logger.set_level("warn");
  Playground.views = { html: renderHtml, shaderEditor: renderShaderEditor };

  const { payload } = await channel.call("ui.panes");
  const bokeh = Bokeh.require("document").Document.from_json(payload.views);
  let applying = false;
  provide("patch", ({ patch, ids }, buffers) => {
    applying = true;
    try {
      bokeh.apply_json_patch(patch, new Map(buffers.map((buffer, i) => [ids[i], buffer])));
      // Or Bokeh would take the models that Python just sent for its own, and send them back.
      bokeh._new_models.clear();
    } finally {
      applying = false;
    }
  });
  bokeh.on_change((/** @type {unknown} */ event) => {
    if (!applying && !channel.crashed) channel.call("ui.patch", bokeh.create_json_patch([event]));
  }, false);
  const slots = bokeh.roots().map((/** @type {any} */ root) => element(payload.slots[root.id]));
  await Bokeh.embed.add_document_standalone(bokeh, document.body, slots);
  document.documentElement.toggleAttribute("data-panes", true);
}
