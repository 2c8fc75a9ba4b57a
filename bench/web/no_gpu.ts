/** Presses Train as soon as it can, and reads the page when the run ends or the time is up. */

import { serve } from "./job.ts";
import { until, visit } from "./visit.ts";

serve(async ({ address, limit, bar }: { address: string; limit: number; bar: number }) => {
  const { all, shown, trainButton } = visit(address);
  (await until(trainButton)).click();
  const began = performance.now();
  const seconds = () => (performance.now() - began) / 1000;
  const validation = () => parseFloat(shown("validation"));
  let below_bar_s: number | undefined;
  await until(() => {
    if (validation() < bar) below_bar_s ??= seconds();
    return seconds() >= limit || (parseInt(shown("step")) > 0 && trainButton());
  }, 100);
  if (shown("backend") !== "NumPy") throw new Error(`the page ran on ${shown("backend")}`);
  const preset = all<HTMLOptionElement>("option[value=tiny]")[0]?.closest("select")?.value;
  const [step, sample] = [parseInt(shown("step")), shown("sample")];
  return { preset, step, seconds: seconds(), below_bar_s, validation: validation(), sample };
});
