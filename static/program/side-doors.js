// Closes the ways out that the frame's content policy leaves open.

import { intercept } from "../recorder/hooks.js";

// Each of these can open a connection that the frame's content policy does not govern.
const OUTWARD_ELEMENTS = "iframe, frame, object, embed, link";

export function closeSideDoors() {
  for (const name of Object.getOwnPropertyNames(self)) {
    if (/RTC/.test(name)) Reflect.deleteProperty(self, name);
  }
  const harmless = (/** @type {string} */ markup) =>
    markup.replace(/<(\/?)(?=(\w+:)?(i?frame|object|embed|link)\b)/gi, "<$1x-");
  const policy = { createHTML: harmless, createScript: String, createScriptURL: String };
  Reflect.get(self, "trustedTypes")?.createPolicy("default", policy);
  document.head.append(Object.assign(document.createElement("meta"), {
    httpEquiv: "Content-Security-Policy",
    content: "require-trusted-types-for 'script'",
  }));
  for (const name of ["createElement", "createElementNS"]) {
    intercept(Document.prototype, name, (original, ...args) => {
      const made = original(...args);
      return made.matches(OUTWARD_ELEMENTS) ? document.createElement(`x-${made.localName}`) : made;
    });
  }
}
