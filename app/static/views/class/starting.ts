/** The lesson's starting model. Each press of Train goes on from it afresh, as a fine-tuning of all its weights. */
import { computed, effect } from "@preact/signals";
import type { ModelInfo } from "../../protocol/model.generated.ts";
import { fileOf } from "../../store/api.ts";
import { choices, plan } from "../../store/choices.ts";
import { model } from "../../store/model.ts";
import { call } from "../../store/python.ts";
import { during, trainInstead } from "../../store/run.ts";
import { t } from "../../strings/class.ts";
import { api, lesson } from "./member.ts";
import { openThen } from "./opening.ts";

const NOISE = ["dropout", "layer_drop"]; // the model's own options that can change once it is made

const wanted = computed(() => lesson.value?.checkpoint ?? null);
let kept: { id: string; file: File; untouched: ModelInfo | null } | null = null;
let opening: Promise<unknown> = Promise.resolve();

async function open(then: () => Promise<void>): Promise<void> {
  const id = wanted.peek();
  if (!id) return;
  if (kept?.id !== id) {
    kept = { id, file: await api.download(fileOf("checkpoints", id), t("startingModel")), untouched: null };
  }
  const start = kept;
  if (start.untouched && start.untouched === model.peek()) return then();
  await openThen(start.file, () => {
    start.untouched = model.peek();
    return then();
  });
}

/** Unless the model in hand holds the pupil's own work. */
export async function openStartingModel(): Promise<void> {
  if (!model.peek() || model.peek() === kept?.untouched) await (opening = open(async () => {}));
}

function tune(): Promise<void> {
  const { config } = model.peek()!;
  const chosen = Object.entries(choices.peek().changes).filter(([name]) => !(name in config) || NOISE.includes(name));
  const changes = { steps: plan.peek()?.settings.steps, ...Object.fromEntries(chosen) };
  const tuning = { mode: "full" as const, adapter: "tuned", rank: 8, alpha: 16, weights: ["*"] };
  return during(() => call("tune.start", { request: { tuning, conversations: null, unknown: "grow", changes } }));
}

let busy = false;

async function trainOn(): Promise<void> {
  if (busy) return;
  busy = true;
  try {
    await opening.catch(() => {});
    await open(tune);
  } finally {
    busy = false;
  }
}

effect(() => void (trainInstead.value = wanted.value ? trainOn : null));
