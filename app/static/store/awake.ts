/** While a model trains, asks the browser to keep the screen on and not to freeze the tab. Both need a secure origin. */
import { computed, effect, signal } from "@preact/signals";
import { phase } from "./run.ts";

const busy = computed(() => phase.value !== "idle");
const visible = signal(!document.hidden);
document.addEventListener("visibilitychange", () => (visible.value = !document.hidden));

// The browser takes a wake lock away when the tab is hidden, and may refuse one, as on a low battery.
effect(() => {
  if (!busy.value || !visible.value) return;
  const held = navigator.wakeLock?.request("screen").catch(() => null);
  return () => void held?.then((lock) => lock?.release());
});

// Browsers that freeze background tabs to save power tend to spare one that holds a Web Lock.
effect(() => {
  if (!busy.value) return;
  let release = () => {};
  const ended = new Promise<void>((resolve) => (release = resolve));
  navigator.locks?.request("chalklm-run", { mode: "shared" }, () => ended).catch(() => {});
  return release;
});
