/** Small values in the browser's storage. Where that is blocked or full, they are simply not remembered. */

type Area = "localStorage" | "sessionStorage";

export function recall<T>(area: Area, name: string): T | null {
  try {
    return JSON.parse(window[area].getItem(`chalklm.${name}`) ?? "null");
  } catch {
    return null;
  }
}

export function remember(area: Area, name: string, value: unknown): void {
  try {
    window[area].setItem(`chalklm.${name}`, JSON.stringify(value));
  } catch {
    // See above.
  }
}
