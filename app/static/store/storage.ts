/**
 * Small values in the browser's storage, as JSON. Each name ends in its format's version, so a later release's values
 * are never seen.
 */
import { signal } from "@preact/signals";
import type { Check } from "./shapes.ts";

export type Area = "localStorage" | "sessionStorage";
type Name = `${string}.${number}`;

/** Whether a damaged value has been thrown away. */
export const discarded = signal(false);

export function recall<T>(area: Area, name: Name, sound: Check): T | null {
  try {
    const value = JSON.parse(window[area].getItem(`chalklm.${name}`) ?? "null");
    if (value === null || sound(value)) return value;
  } catch (error) {
    if (!(error instanceof SyntaxError)) return null;
  }
  remember(area, name, null);
  discarded.value = true;
  return null;
}

/** Gives the browser's refusal, if there is one. */
export function remember(area: Area, name: Name, value: unknown): unknown {
  try {
    if (value === null) window[area].removeItem(`chalklm.${name}`);
    else window[area].setItem(`chalklm.${name}`, JSON.stringify(value));
    return null;
  } catch (error) {
    return error;
  }
}
