/** What differs between runs, in words. */
import { BACK_ENDS } from "../../store/device.ts";
import type { Run } from "../../store/kept.ts";
import { NUMBERS } from "../../store/choices.ts";
import { language } from "../../store/preferences.ts";
import { t } from "../../strings/compare.ts";
import { t as modelText } from "../../strings/model.ts";
import { t as runText } from "../../strings/run.ts";

const labelled = <Key extends string>(text: (key: Key) => string, keys: readonly NoInfer<Key>[]) =>
  keys.map((key) => [key, text(key)] as [string, string]);

/** A setting with no field on the page goes by its name in a link. */
function label(name: string): string {
  const labels = new Map([
    ...labelled(t, ["text", "tokeniser", "code", "vocab_size", "adapter", "backend", "position", "optimiser"]),
    ...labelled(modelText, [...NUMBERS, "parameters"]),
    ...labelled(runText, ["layer_drop", "label_smoothing", "weight_decay", "clip", "warmup", "decay", "accumulate"]),
    ...labelled(runText, ["precision", "trainable", "keep_best", "orthogonal", "recompute"]),
  ]);
  return labels.get(name) ?? name;
}

/** With every digit, since two runs may differ in the last. */
const exact = (value: number) => value.toLocaleString(language.value, { maximumSignificantDigits: 15 });

function shown(name: string, value: unknown): string {
  if (name === "code") return value ? t("edited", { mark: String(value).slice(0, 4) }) : t("original");
  if (typeof value === "boolean") return t(value ? "yes" : "no");
  if (typeof value === "number") return exact(value);
  return name === "backend" ? BACK_ENDS[String(value)] : String(value ?? "–");
}

/** Each fact that is not the same in all the runs, with its value in each. */
export function differences(runs: Run[]): { name: string; label: string; values: string[] }[] {
  const names = new Set(runs.flatMap(({ facts }) => Object.keys(facts)));
  return [...names]
    .filter((name) => new Set(runs.map(({ facts }) => JSON.stringify(facts[name] ?? null))).size > 1)
    .map((name) => ({ name, label: label(name), values: runs.map(({ facts }) => shown(name, facts[name])) }));
}

/** Whether a loss means the same in all the runs. */
export const comparable = (runs: Run[]) =>
  !differences(runs).some(({ name }) => ["text", "tokeniser", "vocab_size"].includes(name));
