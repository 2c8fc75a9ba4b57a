/** What Python says of the model in hand. */
import { signal } from "@preact/signals";
import type { ModelInfo } from "../protocol/model.generated.ts";
import { on, onStart } from "./python.ts";

export const model = signal<ModelInfo | null>(null);

on("model.ModelInfo", (info) => (model.value = info));
onStart(async () => (model.value = null));
