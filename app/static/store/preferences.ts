/** The language and colours, remembered where the browser allows it. */
import { effect, signal, type Signal } from "@preact/signals";
import { link } from "./link.ts";
import { oneOf } from "./shapes.ts";
import { recall, remember } from "./storage.ts";

/** The page's address comes first, but only a choice made on the page is remembered. */
function remembered<T extends string>(name: string, options: readonly T[], fallback: T): Signal<T> {
  const linked = options.find((option) => option === link.get(name));
  const first = linked ?? recall<T>("localStorage", `${name}.1`, oneOf(...options)) ?? fallback;
  const choice = signal(first);
  let changed = false;
  choice.subscribe((value) => (changed ||= value !== first) && remember("localStorage", `${name}.1`, value));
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
