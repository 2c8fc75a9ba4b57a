/** Notices when a worker that has run edited code, or is reading a file, stops answering. */
import { computed, effect, signal } from "@preact/signals";
import { reading } from "../../store/data.ts";
import { call, pythonState, ranCode } from "../../store/python.ts";

const [EVERY_MS, PATIENCE_MS] = [2_000, 10_000];

export const stuck = signal(false);
const watched = computed(() => ranCode.value || (reading.value && pythonState.value === "ready"));

effect(() => {
  if (!watched.value) return;
  let [watching, timer] = [true, 0];
  async function ping(): Promise<void> {
    timer = window.setTimeout(() => (stuck.value = true), PATIENCE_MS);
    await call("code.ping", {}).catch(() => {});
    if (!watching) return;
    clearTimeout(timer);
    [stuck.value, timer] = [false, window.setTimeout(ping, EVERY_MS)];
  }
  timer = window.setTimeout(ping);
  return () => {
    clearTimeout(timer);
    [watching, stuck.value] = [false, false];
  };
});
