/** The scores of the model in hand, if it is learning a generated task. */
import { signal } from "@preact/signals";
import type { Scored } from "../protocol/watching.generated.ts";
import { on } from "./python.ts";

export const scores = signal<Scored[]>([]);

on("model.ModelInfo", () => (scores.value = []));
on("watching.Scored", (score) => (scores.value = [...scores.value, score]));
