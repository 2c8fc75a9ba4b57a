/** Visits the real page in a frame, presses Train as soon as it can, and times what a user waits for. */

import { serve } from "./job.ts";
import { sleep, until, visit } from "./visit.ts";

serve(async ({ address }: { address: string }) => {
  const began = performance.now();
  const seconds = () => (performance.now() - began) / 1000;
  const { shown, trainButton } = visit(address);
  const train = await until(trainButton);
  const usable_s = seconds();
  train.click();
  await until(() => parseInt(shown("step")) > 0);
  const result = { usable_s, first_step_s: seconds(), backend: shown("backend") };
  await sleep(7000); // the browser is about to be killed, and writes localStorage to disk only after 5 s
  return result;
});
