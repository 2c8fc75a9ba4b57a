/** Visits the real page in a frame, presses Train at once or after `reading` seconds, and times what a user waits for. */

import { serve } from "./job.ts";
import { sleep, until, visit } from "./visit.ts";

serve(async ({ address, reading, staying }: { address: string; reading: number; staying: number }) => {
  const began = performance.now();
  const seconds = () => (performance.now() - began) / 1000;
  const { shown, trainButton } = visit(address);
  await until(trainButton);
  const usable_s = seconds();
  const device = until(() => /^(Web|NumPy)/.test(shown("backend"))).then(seconds);
  await sleep(1000 * (reading - usable_s));
  const clicked = seconds();
  trainButton()!.click();
  await until(() => parseInt(shown("step")) > 0 && parseFloat(shown("loss")) > 0);
  const first_step_s = seconds();
  await sleep(1000 * staying);
  return { usable_s, device_s: await device, first_step_s, click_s: first_step_s - clicked, backend: shown("backend") };
});
