/** The long job that Python is doing on the text, if any. */
import { signal } from "@preact/signals";
import type { Working } from "../protocol/work.generated.ts";
import { call, on, onStart } from "./python.ts";

export const working = signal<Working | null>(null);
export const cancelWork = () => call("work.cancel", {});

on("work.Working", (event) => (working.value = event.stage ? event : null));
onStart(async () => (working.value = null));
