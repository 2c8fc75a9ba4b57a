/** What differs between runs, in words. */
import { BACK_ENDS } from "../../store/device.ts";
import { SETTINGS } from "../../store/link.ts";
import type { Run } from "../../store/workspace/records.ts";
import { labelOf } from "../../store/settings.ts";
import { formatExact } from "../../strings/catalogue.ts";
import { t } from "../../strings/compare.ts";

const label = (name: string) => (t.has(name) ? t(name) : labelOf(name));

/** A run that was stored before a setting existed behaved as that setting's default does. */
const DEFAULTS = Object.fromEntries(Object.entries(SETTINGS).map(([name, setting]) => [name, setting.default]));

/** Two texts of one name are told apart by their tokens, where those were made in the same way. */
function factsOf({ facts: { fingerprint, ...facts } }: Run, all: Run[]): Run["facts"] {
  const namesakes = all.filter((run) => ["text", "tokeniser"].every((name) => run.facts[name] === facts[name]));
  const unlike = namesakes.some((run) => run.facts.fingerprint && run.facts.fingerprint !== fingerprint);
  return fingerprint && unlike ? { ...facts, text: `${facts.text} (${String(fingerprint).slice(0, 4)})` } : facts;
}

function shown(name: string, value: unknown): string {
  if (name === "code" || name === "loop")
    return value ? t("edited", { mark: String(value).slice(0, 4) }) : t("original");
  if (name === "reward" && value) return String(value).slice(0, 4);
  if (typeof value === "boolean") return t(value ? "yes" : "no");
  if (typeof value === "number") return formatExact(value);
  return name === "backend" ? BACK_ENDS[String(value)] : String(value ?? "–");
}

/** Each fact that is not the same in all the runs, with its value in each. */
export function differences(runs: Run[]): { name: string; label: string; values: string[] }[] {
  const all = runs.map((run) => factsOf(run, runs));
  const names = new Set(all.flatMap(Object.keys));
  const valuesOf = (name: string) => all.map((facts) => facts[name] ?? DEFAULTS[name] ?? null);
  return [...names]
    .filter((name) => new Set(valuesOf(name).map((value) => JSON.stringify(value))).size > 1)
    .map((name) => ({ name, label: label(name), values: valuesOf(name).map((value) => shown(name, value)) }));
}

/** Whether its loss is that of DPO or reinforcement learning, and not of guessing a text. */
export const isPostTraining = ({ facts }: Run) => facts.method === "dpo" || facts.method === "reinforce";

/** Whether a loss means the same in all the runs. */
export const comparable = (runs: Run[]) =>
  !differences(runs).some(({ name }) => ["text", "tokeniser", "vocab_size"].includes(name));
