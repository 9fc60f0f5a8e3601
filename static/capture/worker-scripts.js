// Puts capture.js in front of a worker's script.

/** @typedef {import("./settings.js").Settings} Settings */

const STRICT = /^\s*(["'])use strict\1/;

/** @param {string[]} parts */
const scriptOf = (...parts) => URL.createObjectURL(new Blob(parts, { type: "text/javascript" }));

/** @param {Settings} settings */
const ours = (settings) =>
  `self.playgroundCaptureOptions=${JSON.stringify(settings)};(${captureScript})();\n`;

/**
 * The address to start in place of the app's, or null. A blob can be copied with no harm. Any other
 * address is the base of what its script loads, which `keepBase` restores only for the usual ways.
 * @param {string | URL} address @param {boolean} isModule @param {Settings} settings
 */
export function withCapture(address, isModule, settings) {
  try {
    const { href, protocol, origin } = new URL(address, self.document?.baseURI ?? location.href);
    if (protocol === "blob:") {
      // The app may revoke its address as soon as we return.
      const request = new XMLHttpRequest();
      request.open("GET", href, false);
      request.send();
      const text = request.responseText;
      if (isModule) return imports(scriptOf(ours(settings)), scriptOf(text));
      return scriptOf(`${STRICT.exec(text)?.[0] ?? ""};`, ours(settings), text);
    }
    if (!settings.workers || origin !== location.origin) return null;
    const quoted = JSON.stringify(href);
    const opening = `(${keepBase})(${quoted});${ours(settings)}`;
    if (isModule) return imports(scriptOf(opening), href);
    return scriptOf(opening, `importScripts(${quoted});`);
  } catch {
    // The address is bad, as the browser is about to say, or a content policy forbids the copy.
    return null;
  }
}

/** @param {string[]} addresses */
const imports = (...addresses) =>
  scriptOf(...addresses.map((address) => `import ${JSON.stringify(address)};`));

/**
 * Makes a worker that started from a blob resolve addresses as its own script would.
 * It travels as text, so it names nothing outside itself and is written in ES5.
 * @param {string} base
 */
function keepBase(base) {
  /** @type {any} */
  var scope = self;
  /** @param {any} address */
  function resolved(address) {
    return typeof address === "string" ? new URL(address, base).href : address;
  }
  /** @param {any} holder @param {string} name @param {(index: number) => boolean} isAddress */
  function rebase(holder, name, isAddress) {
    /** @param {any[]} args */
    function change(args) {
      return args.map(function (value, index) {
        return isAddress(index) ? resolved(value) : value;
      });
    }
    if (!holder[name]) return;
    holder[name] = new Proxy(holder[name], {
      apply: function (target, receiver, args) {
        return Reflect.apply(target, receiver, change(args));
      },
      construct: function (target, args, subclass) {
        return Reflect.construct(target, change(args), subclass);
      },
    });
  }
  Object.defineProperty(scope, "location", { value: new URL(base) });
  rebase(scope, "importScripts", function () {
    return true;
  });
  rebase(XMLHttpRequest.prototype, "open", function (index) {
    return index === 1;
  });
  ["fetch", "Request", "Worker", "WebSocket", "EventSource"].forEach(function (name) {
    rebase(scope, name, function (index) {
      return index === 0;
    });
  });
}
