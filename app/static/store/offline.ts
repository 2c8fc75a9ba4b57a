/** Has a service worker keep a copy of the site, once Python has started and the network is free. */
import { signal } from "@preact/signals";
import { pythonState } from "./python.ts";

/** Help and the readers of PDF and the like are fetched after this long, so that a class's first minute is quick. */
const REST_AFTER_MS = 60_000;

export const offline = signal<"unavailable" | "copying" | "ready">("unavailable");

async function keepCopy(): Promise<void> {
  const { serviceWorker } = navigator;
  const registration = await serviceWorker.register("sw.js");
  const follow = () =>
    (offline.value = registration.active ? "ready" : registration.installing ? "copying" : "unavailable");
  registration.installing?.addEventListener("statechange", follow);
  follow();
  await serviceWorker.ready;
  setTimeout(() => (registration.waiting ?? registration.active)?.postMessage("complete"), REST_AFTER_MS);
}

const stop = pythonState.subscribe((state) => {
  if (state !== "ready") return;
  stop();
  // An insecure origin has no service workers, and a browser may be set to refuse them.
  keepCopy().catch(() => (offline.value = "unavailable"));
});
