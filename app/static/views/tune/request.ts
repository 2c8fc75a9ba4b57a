/** The fine-tuning that the user is setting up. */
import { computed, signal, type Signal } from "@preact/signals";
import type { Remark } from "../../protocol/code.generated.ts";
import { USUAL_TUNING } from "../../protocol/settings.generated.ts";
import type { Tuning } from "../../protocol/shared.generated.ts";
import type { Request } from "../../protocol/train.generated.ts";
import { isHidden } from "../../store/access.ts";
import { withChange } from "../../store/choices.ts";
import { sourceIn, type TuningFile } from "../../store/code.ts";
import { conversations, questions, writtenFor, type Method } from "../../store/conversations.ts";
import { story } from "../../store/hand.ts";
import { globsIn, type Setting } from "../../store/link.ts";
import { model } from "../../store/model.ts";
import { fineTune } from "../../store/run.ts";
import { flag, having, number, oneOf, orNull, text } from "../../store/shapes.ts";
import { choice } from "../../store/workspace/drafts.ts";
import { t } from "../../strings/tune.ts";

export const MODES = ["lora", "last-layer", "full"] as const;

export const METHODS = ["supervised", "dpo", "reinforce"] as const;

export const method = choice<Method>("method", "supervised", oneOf(...METHODS));

export const form = choice(
  "tuning",
  {
    written: true,
    mode: USUAL_TUNING.mode as Tuning["mode"],
    adapter: USUAL_TUNING.adapter as string,
    rank: null as number | null,
    alpha: null as number | null,
    covers: "",
    unknown: "grow" as Request["unknown"],
    changes: {} as Record<string, unknown>,
  },
  having({
    ...{ written: flag, mode: oneOf(...MODES), adapter: text, rank: orNull(number), alpha: orNull(number) },
    ...{ covers: text, unknown: oneOf("grow", "drop"), changes: having({}) },
  }),
);

export function fill(some: Partial<typeof form.value>): void {
  form.value = { ...form.value, ...some };
}

/** What each method has to itself. Supervised fine-tuning's is in the form. */
const UNCHANGED = { written: true, changes: {} as Record<string, unknown> };
const isOwn = having({ written: flag, changes: having({}) });
const owns = {
  supervised: form,
  dpo: choice("tuning-dpo", UNCHANGED, isOwn),
  reinforce: choice("tuning-reinforce", UNCHANGED, isOwn),
};

export const own = computed(() => owns[method.value].value);

export function setOwn(some: Partial<typeof UNCHANGED>): void {
  const chosen: Signal<typeof UNCHANGED> = owns[method.value];
  chosen.value = { ...chosen.value, ...some };
}

export function change(name: Setting, value: unknown): void {
  setOwn({ changes: withChange(own.value.changes, name, value) });
}

conversations.value ??= ([1, 2, 3] as const).map((n) => [
  { role: "user", content: t(`question${n}`) },
  { role: "assistant", content: t(`answer${n}`) },
]);
// The ready models and the example rewards know English alone.
questions.value ??= ["ship", "captain", "crew", "wind"].map((topic) => `Tell me about the ${topic}`).join("\n");

/** Null is the chosen text. */
export const material = computed(() => (own.value.written ? writtenFor(method.value) : null));

/** Whether the run in hand is a fine-tuning by the method on screen. */
export const showsRun = computed(() => {
  const info = model.value;
  const tuned = Boolean(info?.settings && (info.tuning || story.value?.origin === "tuned"));
  return tuned && (info?.tuning?.method ?? "supervised") === method.value;
});

/** Without its code, which only a run needs. */
export const request = computed((): Request => {
  const { mode, adapter, rank, alpha, covers, unknown } = form.value;
  const weights = covers.trim() ? globsIn(covers) : [...USUAL_TUNING.weights];
  return {
    tuning: {
      mode,
      adapter: adapter.trim(),
      rank: rank ?? USUAL_TUNING.rank,
      alpha: alpha ?? USUAL_TUNING.alpha,
      weights,
    },
    method: method.value,
    loop: null,
    reward: null,
    unknown,
    changes: own.value.changes,
  };
});

/** What last stopped a run, to be shown at its line for as long as the file is unchanged. */
export const mistake = signal<(Remark & { source: string }) | null>(null);

export async function start(): Promise<void> {
  const [now, asked, written] = [method.value, request.value, material.value];
  const original = async (file: TuningFile) => (await import("../../store/examples.ts")).ORIGINAL[file];
  const edited = isHidden("code") ? null : sourceIn(now);
  // With no loop, a supervised run would take over the model's last one, which is not what the editor shows.
  const inherits = now === "supervised" && model.value?.tuning?.method === now && model.value.tuning.loop;
  const loop = edited ?? (inherits ? await original(now) : null);
  const reward = now === "reinforce" ? (sourceIn("reward") ?? (await original("reward"))) : null;
  mistake.value = null;
  await fineTune({ ...asked, loop, reward }, written).catch((error: Error) => {
    const [, name, line, text] = /^(\w+)\.py, line (\d+): (.*)$/s.exec(error.message) ?? [];
    const [file, source] = name === "reward" ? ([name, reward] as const) : [now, name === now ? loop : null];
    if (source) mistake.value = { severity: "error", file, line: Number(line), text, related: [], source };
    throw error;
  });
}
