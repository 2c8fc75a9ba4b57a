/** The back end that does the arithmetic. */
import { signal } from "@preact/signals";
import type { Device } from "../protocol/device.generated.ts";
import { link } from "./link.ts";
import { call, onStart } from "./python.ts";

export const device = signal<Device | null>(null);

onStart(async () => {
  device.value = null;
  device.value = await call("device.open", { name: link.get("backend") ?? "auto", or_best: true });
});
