/** Uses the time in which the user reads: the drafted run is made ready, and later the device is tuned. */
import { effect } from "@preact/signals";
import { choices, plan } from "./choices.ts";
import { device, tuneDevice } from "./device.ts";
import { model } from "./model.ts";
import { call } from "./python.ts";
import { phase } from "./run.ts";
import { inHand } from "./hand.ts";

/** How long the choices must rest before a run is made ready again, and the page before the device is tuned. */
const [SETTLE_MS, QUIET_MS] = [1500, 4000];
/** If such work fails, so will the real thing, which then says why. */
const ignore = () => {};

let first = true;

effect(() => {
  if (!device.value || !plan.value || model.value || inHand.value || phase.peek() !== "idle") return;
  const prepare = () => phase.peek() === "idle" && call("ahead.prepare", { choices: choices.peek() }).catch(ignore);
  const timer = setTimeout(() => ((first = false), prepare()), first ? 0 : SETTLE_MS);
  return () => clearTimeout(timer);
});

effect(() => {
  if (!device.value || phase.value !== "idle") return;
  const tuning = new AbortController();
  const timer = setTimeout(() => document.hidden || tuneDevice(tuning.signal).catch(ignore), QUIET_MS);
  return () => (clearTimeout(timer), tuning.abort());
});
