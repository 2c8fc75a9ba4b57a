/** The fine-tuning that the user is setting up. It stays while they look at another view. */
import { computed, signal } from "@preact/signals";
import type { Tuning } from "../../protocol/shared.generated.ts";
import type { Request } from "../../protocol/tune.generated.ts";
import { withChange, type Setting } from "../../store/choices.ts";
import { conversations } from "../../store/conversations.ts";
import { globsIn } from "../../store/link.ts";
import { t } from "../../strings/tune.ts";

export const USUAL = { rank: 8, alpha: 16, covers: "*" };

export const form = signal({
  written: true,
  mode: "lora" as Tuning["mode"],
  adapter: "tuned",
  rank: null as number | null,
  alpha: null as number | null,
  covers: "",
  unknown: "grow" as Request["unknown"],
  changes: {} as Record<string, unknown>,
});

export function fill(some: Partial<typeof form.value>): void {
  form.value = { ...form.value, ...some };
}

export function change(name: Setting, value: unknown): void {
  fill({ changes: withChange(form.value.changes, name, value) });
}

conversations.value ??= ([1, 2, 3] as const).map((n) => [
  { role: "user", content: t(`question${n}`) },
  { role: "assistant", content: t(`answer${n}`) },
]);

export const request = computed((): Request => {
  const { written, mode, adapter, rank, alpha, covers, unknown, changes } = form.value;
  const weights = globsIn(covers.trim() || USUAL.covers);
  return {
    tuning: { mode, adapter: adapter.trim(), rank: rank ?? USUAL.rank, alpha: alpha ?? USUAL.alpha, weights },
    conversations: written ? conversations.value : null,
    unknown,
    changes,
  };
});
