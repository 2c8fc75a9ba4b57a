/** What each setting is called on the page, and which numbers it takes. */
import { formatExact } from "../strings/catalogue.ts";
import { t as modelText } from "../strings/model.ts";
import { t as runText } from "../strings/run.ts";
import { t } from "../strings/shell.ts";
import { SETTINGS, type Setting } from "./link.ts";
import { Problem } from "./notices.ts";

export interface Range {
  whole?: boolean;
  min?: number;
  max?: number;
}

/** A setting with no field on the page goes by its name in a link. */
export const labelOf = (name: string) =>
  modelText.has(name) ? modelText(name) : runText.has(name) ? runText(name) : name;

/** Null unless the setting is a number. */
export function rangeOf(name: Setting): Range | null {
  const setting = SETTINGS[name];
  return setting && "min" in setting ? { whole: setting.kind === "whole", min: setting.min, max: setting.max } : null;
}

/** What the value should have been, or null if it will do. */
export function faultOf(value: unknown, { whole, min = 0, max = Infinity }: Range): string | null {
  if (typeof value === "number" && value >= min && value <= max && (!whole || Number.isInteger(value))) return null;
  const limits = { kind: t(whole ? "whole" : "number"), min: formatExact(min), max: formatExact(max) };
  return t(max === Infinity ? "wantedFrom" : "wantedBetween", limits);
}

/** Python would refuse the same, but in its own names and only in English. */
export function checkChanges(changes: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(changes)) {
    const range = rangeOf(name as Setting);
    const wanted = range && faultOf(value, range);
    if (wanted) throw new Problem(t("wrongSetting", { name: labelOf(name), value: `${value}`.slice(0, 40), wanted }));
  }
}
