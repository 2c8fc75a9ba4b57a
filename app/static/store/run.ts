/** The run of the model in hand: its phase, its curves and its samples; and starting, resuming and stopping it. */
import { batch, computed, effect, signal } from "@preact/signals";
import type { Message } from "../protocol/conversations.generated.ts";
import type { Sample } from "../protocol/shared.generated.ts";
import type { Progress } from "../protocol/train.generated.ts";
import { WRITTEN } from "../protocol/settings.generated.ts";
import type { Request } from "../protocol/train.generated.ts";
import { t } from "../strings/recovery.ts";
import { choices, draft } from "./choices.ts";
import { codeIsSound } from "./code.ts";
import { writtenFor } from "./conversations.ts";
import { chosenText, dataReady } from "./data.ts";
import { deviceReady } from "./device.ts";
import { inTurn, making, modelId, modelName, retell, save, story, training } from "./hand.ts";
import { model } from "./model.ts";
import { call, on, ranCode } from "./python.ts";
import { record } from "./recording.ts";
import { checkChanges } from "./settings.ts";

export interface Curves {
  /** One a step. The array grows in place, and `curves` is given a new object each time. */
  losses: number[];
  validation: [step: number, loss: number][];
  /** What the loop yields beside the loss, by name. */
  figures: Map<string, [step: number, value: number | null][]>;
  /** The length of the schedule. */
  steps: number;
}

export const phase = signal<"idle" | "preparing" | "running" | "stopping">("idle");
export const curves = signal<Curves>({ losses: [], validation: [], figures: new Map(), steps: 0 });
/** The run's one loss, as Python defines it. */
export const loss = signal<number | null>(null);
export const blownUp = signal(false);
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
    figures: new Map(Object.entries(info?.figures ?? {})),
    steps: info?.settings?.steps ?? 0,
  };
  [loss.value, blownUp.value] = [info?.loss ?? null, info?.blown_up ?? false];
  samples.value = info?.samples ?? [];
  progress.value = null;
  peakRate.value = info?.settings?.learning_rate;
  cancellable.value = false;
});

/** Whether any step has been taken since `during` began. */
let stepped = false;

on("train.Report", (report) => {
  if (phase.peek() === "idle" || report.id !== model.peek()?.id) return;
  batch(() => {
    const { losses, validation, steps } = curves.value;
    const first = report.progress.step - report.losses.length;
    report.losses.forEach((each, i) => (losses[first + i] = each));
    const joined = <Point extends [number, unknown]>(earlier: Point[], later: Point[]) => [
      ...earlier.filter(([at]) => at <= first),
      ...later,
    ];
    const figures = new Map(curves.value.figures);
    for (const [name, points] of Object.entries(report.figures))
      figures.set(name, joined(figures.get(name) ?? [], points));
    curves.value = { losses, validation: joined(validation, report.validation), figures, steps: report.steps };
    [progress.value, loss.value, blownUp.value] = [report.progress, report.progress.loss, report.blown_up];
    peakRate.value = report.peak_rate;
    cancellable.value = report.cancellable;
    if (phase.value === "preparing") phase.value = "running";
    const turns = story.peek()?.turns;
    if (turns && report.steps !== steps) retell({ turns: [...turns, [first, report.steps]] });
  });
  void record(!stepped);
  stepped = true;
});
on("watching.Sampled", (event) => (samples.value = event.samples));

effect(() => {
  if (phase.value === "running") training.value = modelId.value;
});
document.addEventListener("visibilitychange", () => document.hidden && phase.peek() === "running" && record(true));

/**
 * Shows a command that trains as the page's run, so that the Stop button and the status follow it. The page calls
 * a run stopped or finished only once it has been saved.
 */
export async function during(command: () => Promise<unknown>): Promise<void> {
  if (phase.peek() !== "idle") return;
  [phase.value, stepped] = ["preparing", false];
  try {
    await Promise.all([inTurn(dataReady), deviceReady()]);
    await dataReady(); // the device may have changed a first visit's text
    if (phase.value === "preparing") await command();
  } finally {
    if (stepped) await record(true);
    batch(() => ([phase.value, training.value] = ["idle", null]));
  }
}

/** What Train does in place of making a new model, if anything. */
export const trainInstead = signal<(() => Promise<void>) | null>(null);

export const train = () => (trainInstead.peek() ?? trainAnew)();

const trainAnew = () =>
  during(async () => {
    checkChanges(choices.peek().changes);
    if (!(await codeIsSound()) || phase.peek() !== "preparing") return;
    const { turns } = draft.peek();
    const start = () => call("train.start", { choices: choices.peek(), until: turns[0]?.[0] });
    await making({ origin: "trained", text: chosenText.peek(), turns: [] }, start);
    for (const [n, [, steps]] of turns.entries()) {
      if (phase.peek() === "running") await call("train.resume", { steps, until: turns[n + 1]?.[0] });
    }
  });

export const fineTune = (request: Request, conversations: Message[][] | null = null) =>
  during(async () => {
    checkChanges(request.changes);
    if (request.loop !== null || request.reward !== null) ranCode.value = true;
    const [from, parent] = [modelName.peek(), modelId.peek()];
    const [name, text] = [t("tunedName", { name: from }), conversations ? null : chosenText.peek()];
    await making({ origin: "tuned", name, from, parent, text, conversations }, () =>
      call("train.finetune", { request, conversations }),
    );
  });

/** Goes on until the run has taken so many steps in all, or the usual number. One with no text takes the chosen one. */
export const resume = (steps: number | null) =>
  during(async () => {
    if (steps !== null) checkChanges({ steps });
    const [offered, info] = [chosenText.peek(), model.peek()];
    const written = info?.source === WRITTEN ? writtenFor(info.tuning?.method) : null;
    const stopListening = on("train.Report", () => {
      const { text, conversations } = story.peek()!;
      if (!text && !conversations) retell(written ? { conversations: written } : { text: offered });
    });
    await call("train.resume", { steps, conversations: written }).finally(stopListening);
  });

/** Finishes the schedule. */
export const keepGoing = () => resume(curves.peek().steps || null);

export async function stop(): Promise<void> {
  if (phase.value === "idle") return;
  phase.value = "stopping";
  await call("train.stop", {});
}

/** Runs a command that changes the run by hand, after which no link can repeat it. */
export async function steer<T>(command: () => Promise<T>): Promise<T> {
  const answer = await command();
  retell({ turns: null });
  await save();
  return answer;
}
