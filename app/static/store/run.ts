/** The run of the model in hand: its phase, its curves and its samples. */
import { batch, computed, signal } from "@preact/signals";
import type { Sample } from "../protocol/shared.generated.ts";
import type { Progress } from "../protocol/train.generated.ts";
import { choices } from "./choices.ts";
import { draftIsSound } from "./code.ts";
import { conversations } from "./conversations.ts";
import { dataReady } from "./data.ts";
import { deviceReady } from "./device.ts";
import { model } from "./model.ts";
import { call, on } from "./python.ts";

export interface Curves {
  /** One a step. The array grows in place, and `curves` is given a new object each time. */
  losses: number[];
  validation: [step: number, loss: number][];
  /** The length of the schedule. */
  steps: number;
}

export const phase = signal<"idle" | "preparing" | "running" | "stopping">("idle");
export const curves = signal<Curves>({ losses: [], validation: [], steps: 0 });
export const progress = signal<Progress | null>(null);
export const samples = signal<Sample[]>([]);
export const peakRate = signal<number | undefined>(undefined);
export const cancellable = signal(false);
export const step = computed(() => curves.value.losses.length);

model.subscribe((info) => {
  // A new run announces its model with its first steps, which the first report then repeats.
  curves.value = {
    losses: [...(info?.losses ?? [])],
    validation: info?.validation ?? [],
    steps: info?.settings?.steps ?? 0,
  };
  samples.value = info?.samples ?? [];
  progress.value = null;
  peakRate.value = info?.settings?.rate;
  cancellable.value = false;
});

on("train.Report", (report) =>
  batch(() => {
    const { losses, validation } = curves.value;
    const first = report.progress.step - report.losses.length;
    report.losses.forEach((loss, i) => (losses[first + i] = loss));
    const earlier = validation.filter(([at]) => at <= first);
    curves.value = { losses, validation: [...earlier, ...report.validation], steps: report.steps };
    progress.value = report.progress;
    peakRate.value = report.peak_rate;
    cancellable.value = report.cancellable;
    if (phase.value === "preparing") phase.value = "running";
  }),
);
on("train.Sampled", (event) => (samples.value = event.samples));

/** Shows a command that trains as the page's run, so that the Stop button and the status follow it. */
export async function during(training: () => Promise<unknown>): Promise<void> {
  if (phase.peek() !== "idle") return;
  phase.value = "preparing";
  try {
    await Promise.all([dataReady(), deviceReady()]);
    if (phase.value === "preparing") await training();
  } finally {
    phase.value = "idle";
  }
}

/** What Train does in place of making a new model, if anything. */
export const trainInstead = signal<(() => Promise<void>) | null>(null);

export const train = () => (trainInstead.peek() ?? trainAnew)();

const trainAnew = () =>
  during(async () => {
    if ((await draftIsSound()) && phase.value === "preparing") await call("train.start", { choices: choices.value });
  });

/** Goes on until the run has taken so many steps in all, or the usual number. */
export const resume = (steps: number | null) =>
  during(() => call("train.resume", { steps, conversations: conversations.value }));

/** Finishes the schedule or, if it is finished, adds half as much again. */
export function keepGoing(): Promise<void> {
  const { steps } = curves.value;
  if (!steps) return resume(null); // a model that came with no run
  return resume(step.value < steps ? steps : Math.ceil(steps * 1.5));
}

export async function stop(): Promise<void> {
  if (phase.value === "idle") return;
  phase.value = "stopping";
  await call("train.stop", {});
}

/** Throws away a new run that was stopped, and brings back the model from before it. */
export async function cancel(): Promise<void> {
  if (!(await call("control.cancel", {}))) model.value = null;
}
