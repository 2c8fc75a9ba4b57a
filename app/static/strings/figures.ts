/** Measurements, which may be missing, and may be of any size. */
import { formatNumber } from "./catalogue.ts";

export function figure(value?: number | null): string {
  if (typeof value !== "number") return "–";
  return value && (Math.abs(value) < 1e-3 || Math.abs(value) >= 1e6)
    ? value.toExponential(1)
    : formatNumber(value, value ? Math.max(2 - Math.floor(Math.log10(Math.abs(value))), 0) : 0);
}

export const formatLoss = (loss?: number | null) => (typeof loss === "number" ? formatNumber(loss, 3) : "–");

export function percent(share?: number | null): string {
  if (typeof share !== "number") return "–";
  return `${share > 0 && share < 0.001 ? figure(share * 100) : formatNumber(share * 100, 1)} %`;
}

/** As `percent`, but always short: what would round to nothing is "less than" the last digit. */
export function roughPercent(share: number, decimals = 1): string {
  const least = 10 ** -decimals;
  const tiny = share > 0 && share * 100 < least / 2;
  return `${tiny ? "<" : ""}${formatNumber(tiny ? least : share * 100, decimals)}\u00a0%`;
}
