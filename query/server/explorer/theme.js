import { part } from "./dom.js";
import { dark } from "./shared.js";

/** Follows the system, until the user chooses otherwise. */
export function startTheme() {
  const key = "cairn theme";
  const system = matchMedia("(prefers-color-scheme: dark)");
  const apply = () => {
    const theme = localStorage.getItem(key) ?? (system.matches ? "dark" : "light");
    document.documentElement.style.colorScheme = theme;
    dark.set(theme === "dark");
  };
  part("theme", HTMLElement).onclick = () => {
    if (dark.value === system.matches) localStorage.setItem(key, dark.value ? "light" : "dark");
    else localStorage.removeItem(key);
    apply();
  };
  system.onchange = apply;
  apply();
}
