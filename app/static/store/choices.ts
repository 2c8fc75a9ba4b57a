/** The model and training settings that the next run will use, and the plan that Python makes of them. */
import { effect, signal } from "@preact/signals";
import type { Choices, Plan } from "../protocol/model.generated.ts";
import { summary } from "./data.ts";
import { linkedChoices, type Setting } from "./link.ts";
import { explain } from "./notices.ts";
import { call } from "./python.ts";

export const PRESETS = ["mini", "tiny", "small", "base", "baby"] as const;
export const RECIPES = ["default", "v1", "v2"] as const;
/** The settings that have a field in the Model view. */
export const NUMBERS = ["layers", "heads", "width", "context", "steps", "batch", "rate", "dropout", "seed"] as const;

/** The settings that a preset stands for. */
export const SHAPE: readonly string[] = ["layers", "heads", "width", "context"];

export type { Setting };

export const choices = signal<Choices>(linkedChoices());

export function choose(some: Partial<Choices>): void {
  choices.value = { ...choices.value, ...some };
}

/** With null, the setting follows the preset again. */
export function withChange(changes: Choices["changes"], name: Setting, value: unknown): Choices["changes"] {
  const changed = { ...changes, [name]: value };
  if (value === null) delete changed[name];
  return changed;
}

export function change(name: Setting, value: unknown): void {
  choose({ changes: withChange(choices.value.changes, name, value) });
}

/** The latest plan that could be made, and why the current choices give none. */
export const plan = signal<Plan | null>(null);
export const planProblem = signal<string | null>(null);

effect(() => {
  const wanted = choices.value;
  if (!summary.value) return;
  let current = true;
  call("model.plan", { choices: wanted }).then(
    (made) => current && ([plan.value, planProblem.value] = [made, null]),
    (error) => current && (planProblem.value = explain(error)?.text ?? null),
  );
  return () => (current = false);
});
