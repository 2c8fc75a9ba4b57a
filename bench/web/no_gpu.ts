/** Presses Train as soon as it can, and reads the page until the run ends or the time is up. */

import { serve } from "./job.ts";
import { until, visit } from "./visit.ts";

serve(async ({ address, limit, goals }: { address: string; limit: number; goals: Record<string, number> }) => {
  const { all, shown, trainButton } = visit(address);
  (await until(trainButton)).click();
  const began = performance.now();
  const now = () => ({ seconds: (performance.now() - began) / 1000, step: parseInt(shown("step").replace(/,/g, "")) });
  const validation = () => parseFloat(shown("validation"));
  const reached: Record<string, number> = {};
  const first = await until(() => now().step > 0 && now());
  let last = first;
  await until(() => {
    const seen = now();
    if (seen.step > last.step) last = seen;
    for (const [name, loss] of Object.entries(goals)) if (validation() <= loss) reached[name] ??= seen.seconds;
    return seen.seconds >= limit || trainButton();
  }, 50);
  const preset = all<HTMLOptionElement>("option[value=tiny]")[0]?.closest("select")?.value;
  const ms = (1000 * (last.seconds - first.seconds)) / (last.step - first.step);
  const read = { backend: shown("backend"), validation: validation(), sample: shown("sample") };
  return { preset, ...last, first_loss_s: first.seconds, ms, ...reached, ...read };
});
