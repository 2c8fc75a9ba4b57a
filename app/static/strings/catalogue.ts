/** The page's strings: a file for each view, in English. docs/how-to/languages.md says how they are translated. */
import { signal } from "@preact/signals";
import { language } from "../store/preferences.ts";
import { messagesIn, type Messages } from "./languages.ts";

/** Those of the page's language. What is missing from them is shown in English. */
export const messages = signal<Messages>({});

/** Settles when the language that the page opens in is there. */
export const firstMessages = new Promise<void>((arrived) =>
  language.subscribe(async (wanted) => {
    const found = await messagesIn(wanted).catch(() => ({}));
    if (wanted === language.peek()) messages.value = found;
    arrived();
  }),
);

const wordsFor = (key: string, english: string) => messages.value[`${key}\u0004${english}`] ?? english;

/**
 * Gives `t(key, values)`, which fills each `{name}` in the string. `{name|step|steps}` adds the word that suits the
 * number. A component that calls it follows the language.
 */
export function catalogue<Key extends string>(entries: Record<Key, string>) {
  const t = (key: Key, values: Record<string, string | number> = {}): string =>
    wordsFor(key, entries[key]).replace(/\{(\w+)(?:\|(.*?)\|(.*?))?\}/g, (_, name, one, many) => {
      const value = values[name];
      const shown = typeof value === "number" ? formatNumber(value) : value;
      return one ? `${shown} ${value === 1 ? one : many}` : shown;
    });
  return Object.assign(t, { has: (key: string): key is Key => Object.hasOwn(entries, key) });
}

const locale = () => (language.value === "en" ? "en-GB" : language.value);

const formats: Record<string, Intl.NumberFormat> = {}; // making one costs far more than using it

export function formatNumber(value: number, decimals?: number): string {
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  return (formats[`${locale()} ${decimals}`] ??= new Intl.NumberFormat(locale(), digits)).format(value);
}

export const formatExact = (value: number) => value.toLocaleString(locale(), { maximumSignificantDigits: 15 });

/** 1.81M, for 1,812,480. British English would write 1.81m, and Finnish “t.” for thousands. */
export function formatCount(value: number): string {
  if (language.value === "fi" && value < 1e6) return formatNumber(Math.round(value));
  return value.toLocaleString(language.value, { notation: "compact", maximumSignificantDigits: 3 });
}

/** As Python's `format_bytes`: three digits, or more if they stand before the point. */
export function formatBytes(bytes: number): string {
  const [size, unit] = bytes < 1e6 ? [bytes / 1e3, "kilobyte"] : [bytes / 1e6, "megabyte"];
  const digits = size < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 };
  return size.toLocaleString(locale(), { style: "unit", unit, ...digits });
}

/** A size that is past a limit, in bytes if it would otherwise read the same as the limit. */
export function formatExcess(bytes: number, limit: number): string {
  if (formatBytes(bytes) !== formatBytes(limit)) return formatBytes(bytes);
  return bytes.toLocaleString(locale(), { style: "unit", unit: "byte", unitDisplay: "long" });
}

export function formatTime(milliseconds: number): string {
  return new Date(milliseconds).toLocaleString(locale(), { dateStyle: "medium", timeStyle: "short" });
}

export function formatSeconds(seconds: number): string {
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor(whole / 60) % 60} min`;
}
