/** Keeps each run as it trains. */
import { signal } from "@preact/signals";
import { newId } from "./database.ts";
import { isRun, keep, loadRuns, makeRoom, runs, VERSION, type Run } from "./kept.ts";
import { report } from "./notices.ts";
import { call, on, pythonState } from "./python.ts";
import { phase } from "./run.ts";

const EVERY_MS = 2000;
const STORED_PRECISION = 1e-4; // a checkpoint rounds its losses

/** The id of the run that is training. */
export const recording = signal<string | null>(null);

/** The present stretch of training: the step that it began from, and its run once that is known. */
let stretch: { from: number; id?: string } | null = null;
let due = 0;
let queue: Promise<unknown> = Promise.resolve();

/** The kept run that ends just where these losses go on from. */
function continued(losses: Float32Array, from: number): Run | undefined {
  const same = (loss: number, at: number) => Number.isNaN(loss) || Math.abs(loss - losses[at]) < STORED_PRECISION;
  return runs.peek().find((run) => from > 0 && run.losses.length === from && run.losses.every(same));
}

function fresh() {
  const number = Math.max(0, ...runs.peek().map((run) => run.number)) + 1;
  makeRoom();
  return { version: VERSION, id: newId(), began: Date.now(), number, name: "" };
}

function record(of: NonNullable<typeof stretch>): void {
  due = performance.now() + EVERY_MS;
  const asked = report(() => call("runs.record", {})); // now, before another model can come into hand
  const update = async () => {
    const made = await asked;
    if (!made) return;
    if (!of.id) await loadRuns();
    const before = of.id ? runs.peek().find(({ id }) => id === of.id) : continued(made.losses, of.from);
    const { version, id, began, number, name } = before ?? fresh();
    const run = { ...before, ...made, version, id, began, number, name }; // edited code must not name another run
    if (!isRun(run)) return;
    of.id = run.id;
    keep(run);
    if (of === stretch) recording.value = run.id;
  };
  queue = queue.then(() => report(update));
}

on("train.Report", ({ progress, losses }) => {
  if (phase.peek() === "idle") return;
  if (!stretch) [stretch, due] = [{ from: progress.step - losses.length }, 0];
  if (performance.now() >= due) record(stretch);
});

phase.subscribe((now) => {
  if (now !== "idle" || !stretch) return;
  if (pythonState.peek() === "ready") record(stretch);
  [stretch, recording.value] = [null, null];
});
