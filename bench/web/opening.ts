/** Visits the real page in a frame, presses Train as soon as it can, and times what a user waits for. */

import { serve } from "./job.ts";

const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

async function until<T>(look: () => T | null | undefined | false): Promise<T> {
  for (;;) {
    const found = look();
    if (found) return found;
    await sleep(10);
  }
}

serve(async ({ address }: { address: string }) => {
  const frame = Object.assign(document.createElement("iframe"), { src: address, width: "1280", height: "800" });
  const shown = (id: string) => frame.contentDocument?.querySelector(`[data-testid=${id}]`)?.textContent ?? "";
  const began = performance.now();
  const seconds = () => (performance.now() - began) / 1000;
  document.body.append(frame);
  const train = await until(() =>
    [...(frame.contentDocument?.querySelectorAll("button") ?? [])].find(
      (button) => button.textContent.trim() === "Train" && !button.disabled,
    ),
  );
  const usable_s = seconds();
  train.click();
  await until(() => parseInt(shown("step")) > 0);
  const result = { usable_s, first_step_s: seconds(), backend: shown("backend") };
  await sleep(2000); // for the browser's caches to reach the disk before it is ended
  return result;
});
