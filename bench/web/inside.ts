/** Trains in the real page, and counts the steps while each of some views is open in turn. */

import { serve } from "./job.ts";
import { sleep, until, visit } from "./visit.ts";

interface Job {
  address: string;
  /** Each view's address, and the test id that it shows once it has its first answer. */
  visits: [view: string, sign: string][];
  seconds: number;
}

serve(async ({ address, visits, seconds }: Job) => {
  const { all, shown, trainButton } = visit(address);
  const frame = document.querySelector("iframe")!;
  const find = (id: string) => all(`[data-testid=${id}]`).at(0);
  // Scaled to fit the window, so that all of it is painted.
  frame.style.cssText = "position: fixed; inset: 0; transform-origin: 0 0; scale: 0.55";
  const step = () => parseInt((shown("step") || shown("run-step")).replace(/^\D+|,/g, "")) || 0;
  const nextReport = async () => {
    const now = step();
    return { step: await until(() => step() > now && step()), at: performance.now() };
  };
  (await until(trainButton)).click();
  await until(() => find("sample")?.textContent);
  const measured = [];
  for (const [view, sign] of visits) {
    frame.contentWindow!.location.hash = view;
    await until(() => find(sign));
    await sleep(1500);
    const pictures = new Set<string | undefined>();
    const watch = setInterval(() => pictures.add(find(sign)?.textContent), 100);
    const first = await nextReport();
    await sleep(1000 * seconds);
    const last = await nextReport();
    clearInterval(watch);
    measured.push({
      view,
      steps: last.step - first.step,
      seconds: (last.at - first.at) / 1000,
      pictures: pictures.size,
    });
  }
  return { measured, backend: shown("backend") };
});
