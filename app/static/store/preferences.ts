/** The language and colours, remembered where the browser allows it. */
import { effect, signal, type Signal } from "@preact/signals";
import { LANGUAGES } from "../strings/languages.ts";
import { link } from "./link.ts";
import { oneOf } from "./shapes.ts";
import { recall, remember } from "./storage.ts";

// A machine with no locale reports one such as "C", which is no language tag. Intl, and so the charts, would throw.
try {
  new Intl.Locale(navigator.language);
} catch {
  Object.defineProperty(navigator, "language", { value: "en" });
}

/** The page's address comes first, but only a choice made on the page is remembered. */
function remembered<T extends string>(name: string, options: readonly T[], fallback: T): Signal<T> {
  const linked = options.find((option) => option === link.get(name));
  const first = linked ?? recall<T>("localStorage", `${name}.1`, oneOf(...options)) ?? fallback;
  const choice = signal(first);
  let changed = false;
  choice.subscribe((value) => (changed ||= value !== first) && remember("localStorage", `${name}.1`, value));
  return choice;
}

const spoken = [navigator.language, navigator.language.split("-")[0]].find((tag) => LANGUAGES.includes(tag));

export const language = remembered("lang", LANGUAGES, spoken ?? "en");
export const theme = remembered(
  "theme",
  ["light", "dark"],
  matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light",
);

effect(() => {
  document.documentElement.lang = language.value;
  document.documentElement.dataset.theme = theme.value;
});
