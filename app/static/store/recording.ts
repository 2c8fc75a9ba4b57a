/** Saves the model and keeps its curves as it trains. */
import { inTurn, modelId, save } from "./hand.ts";
import { report } from "./notices.ts";
import { call, pythonState } from "./python.ts";
import { having } from "./shapes.ts";
import { RUN, runs, type Run } from "./workspace/records.ts";

const CURVES_MS = 2000;
/** Between saves: the least, unless saving would then take over a tenth of the time. */
const [LEAST_MS, MOST_MS] = [6_000, 20_000];

const due = { model: 0, curves: 0 };

async function keepCurves(): Promise<void> {
  const id = modelId.peek();
  if (!id || pythonState.peek() !== "ready") return;
  const { facts, loss, losses, seconds, validation } = await call("workspace.record", {});
  await runs.revise(id, (stored) => {
    const number = Math.max(0, ...runs.entries.peek().map((run) => run.number)) + 1;
    const run: Run = { id, time: Date.now(), number, name: "", ...stored, facts, loss, losses, seconds, validation };
    return having(RUN)(run) ? run : undefined; // edited code can send anything
  });
}

/** Saves whatever is due, or else `all`. A run's own reports set the pace, since a hidden tab's timers are slowed. */
export async function record(all = false): Promise<void> {
  const began = performance.now();
  const [model, curves] = [all || began >= due.model, all || began >= due.curves];
  if (curves) due.curves = began + CURVES_MS;
  if (model) {
    due.model = began + MOST_MS;
    await save();
    due.model = began + Math.min(Math.max(10 * (performance.now() - began), LEAST_MS), MOST_MS);
  }
  if (curves) await inTurn(() => report(keepCurves));
}
