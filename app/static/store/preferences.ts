/** The language and colours, remembered where the browser allows it. */
import { effect, signal, type Signal } from "@preact/signals";
import { link } from "./link.ts";

function remembered<T extends string>(name: string, options: readonly T[], fallback: T): Signal<T> {
  const key = `chalklm.${name}`;
  let stored: string | null = null;
  try {
    stored = localStorage.getItem(key);
  } catch {
    // Storage is blocked: the choice lasts until the page is closed.
  }
  const first = options.find((option) => option === (link.get(name) ?? stored)) ?? fallback;
  const choice = signal(first);
  let changed = false;
  choice.subscribe((value) => {
    changed ||= value !== first;
    try {
      if (changed) localStorage.setItem(key, value);
    } catch {
      // As above.
    }
  });
  return choice;
}

export const language = remembered("lang", ["en", "fi"], navigator.language.startsWith("fi") ? "fi" : "en");
export const theme = remembered(
  "theme",
  ["light", "dark"],
  matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light",
);

effect(() => {
  document.documentElement.lang = language.value;
  document.documentElement.dataset.theme = theme.value;
});
