// The system decides between light and dark until the user does.

import { button } from "./dom.js";
import { load, store } from "./storage.js";

export function setUpTheme() {
  const style = document.documentElement.style;
  const system = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  style.colorScheme = load("localStorage", "theme") ?? "";
  button("theme").onclick = () => {
    style.colorScheme = (style.colorScheme || system()) === "dark" ? "light" : "dark";
    store("localStorage", "theme", style.colorScheme);
  };
}
