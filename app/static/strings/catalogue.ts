/** The string catalogue: a file for each view, each string in English and then in machine-translated Finnish. */
import { language } from "../store/preferences.ts";

export type Entry = readonly [english: string, finnish: string];

/** Gives `t(key, values)`, which fills each `{name}` in the string. A component that calls it follows the language. */
export function catalogue<Key extends string>(entries: Record<Key, Entry>) {
  return (key: Key, values: Record<string, string | number> = {}): string =>
    entries[key][language.value === "fi" ? 1 : 0].replace(/\{(\w+)\}/g, (_, name) => {
      const value = values[name];
      return typeof value === "number" ? formatNumber(value) : value;
    });
}

const locale = () => (language.value === "fi" ? "fi" : "en-GB");

const formats: Record<string, Intl.NumberFormat> = {}; // making one costs far more than using it

export function formatNumber(value: number, decimals?: number): string {
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  return (formats[`${locale()} ${decimals}`] ??= new Intl.NumberFormat(locale(), digits)).format(value);
}

/** 1.81M, for 1,812,480. British English would write 1.81m, and Finnish “t.” for thousands. */
export function formatCount(value: number): string {
  if (language.value === "fi" && value < 1e6) return formatNumber(Math.round(value));
  return value.toLocaleString(language.value, { notation: "compact", maximumSignificantDigits: 3 });
}

export function formatBytes(bytes: number): string {
  const [size, unit] = bytes < 1e6 ? [bytes / 1e3, "kilobyte"] : [bytes / 1e6, "megabyte"];
  return size.toLocaleString(locale(), { style: "unit", unit, maximumSignificantDigits: 3 });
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
