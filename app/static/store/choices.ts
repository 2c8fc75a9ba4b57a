/** The model and training settings that the next run will use, and the plan that Python makes of them. */
import { computed, effect, signal } from "@preact/signals";
import type { Choices, Plan } from "../protocol/model.generated.ts";
import { USUAL_CHOICES } from "../protocol/settings.generated.ts";
import { summary } from "./data.ts";
import { device } from "./device.ts";
import type { Setting, Turn } from "./link.ts";
import { explain } from "./notices.ts";
import { call } from "./python.ts";
import { checkChanges } from "./settings.ts";
import { having, number, orNull, text } from "./shapes.ts";
import { choice } from "./workspace/drafts.ts";
import { areTurns } from "./workspace/records.ts";

/** The settings that a preset stands for. */
export const SHAPE = ["layers", "heads", "width", "context"] as const;

type Changes = Choices["changes"];
/** The two files, each null if it is the original. */
export type Code = Pick<Choices, "code" | "loop">;

/** What the user has chosen, and nothing else. */
interface Draft extends Omit<Choices, "preset" | keyof Code> {
  /** Null follows what suits the device. */
  preset: string | null;
  /** From a link to a run that was taken further. */
  turns: Turn[];
}

const isDraft = having({
  preset: orNull(text),
  recipe: text,
  tokeniser: text,
  vocabulary: number,
  changes: having({}),
  turns: areTurns,
});

const shaped = (changes: Changes) => SHAPE.some((name) => name in changes);
const without = (changes: Changes, names: readonly string[]) =>
  Object.fromEntries(Object.entries(changes).filter(([name]) => !names.includes(name)));

function draftOf({ preset, recipe, tokeniser, vocabulary, changes }: Choices, sized: boolean, turns: Turn[]): Draft {
  return { preset: sized || shaped(changes) ? preset : null, recipe, tokeniser, vocabulary, changes, turns };
}

export const draft = choice("settings", draftOf(USUAL_CHOICES, false, []), isDraft);
/** The editor's files, once they have been checked in this worker. */
export const checkedCode = signal<Code>({ code: null, loop: null });

export const choices = computed((): Choices => {
  const { preset, recipe, tokeniser, vocabulary, changes } = draft.value;
  const suggested = preset === null ? device.value?.suggestion : null;
  const size = preset ?? suggested?.preset ?? USUAL_CHOICES.preset;
  return {
    preset: size,
    recipe,
    tokeniser,
    vocabulary,
    changes: { ...suggested?.changes, ...changes },
    ...checkedCode.value,
  };
});

export function choose(some: Partial<Draft>): void {
  draft.value = { ...draft.peek(), ...some };
}

/** A new size brings its own shape. */
export const choosePreset = (preset: string) => choose({ preset, changes: without(draft.peek().changes, SHAPE) });

export function takeSuggestion(): void {
  choose({ preset: null, changes: without(draft.peek().changes, [...SHAPE, "batch", "steps"]), turns: [] });
}

/** Replaces every choice, as a link does. Unless they are `sized`, the device's suggestion fills them in. */
export function setChoices(all: Choices, sized: boolean, turns: Turn[] = []): void {
  draft.value = draftOf(all, sized, turns);
}

/** With null, the setting follows the preset again. */
export function withChange(changes: Changes, name: Setting, value: unknown): Changes {
  return value === null ? without(changes, [name]) : { ...changes, [name]: value };
}

export function change(name: Setting, value: unknown): void {
  // A shape is a change to one size, so the suggestion is taken as it now stands.
  const { preset, changes } = shaped({ [name]: value }) ? choices.peek() : draft.peek();
  choose({ preset, changes: withChange(changes, name, value), ...(name === "steps" && { turns: [] }) });
}

/** The latest plan that could be made, and why the current choices give none. */
export const plan = signal<Plan | null>(null);
export const planProblem = signal<string | null>(null);

export async function planFor(wanted: Choices): Promise<Plan> {
  checkChanges(wanted.changes);
  return call("model.plan", { choices: wanted });
}

effect(() => {
  const wanted = choices.value;
  if (!summary.value) return;
  let current = true;
  planFor(wanted).then(
    (made) => current && ([plan.value, planProblem.value] = [made, null]),
    (error) => current && (planProblem.value = explain(error)?.text ?? null),
  );
  return () => (current = false);
});
