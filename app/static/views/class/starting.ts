/** The lesson's starting model. Each press of Train goes on from it afresh, as a fine-tuning of all its weights. */
import { computed, effect } from "@preact/signals";
import type { ModelInfo } from "../../protocol/model.generated.ts";
import { USUAL_TUNING } from "../../protocol/settings.generated.ts";
import { fileOf } from "../../store/api.ts";
import { choices, plan } from "../../store/choices.ts";
import { model } from "../../store/model.ts";
import { Problem } from "../../store/notices.ts";
import { fineTune, trainInstead } from "../../store/run.ts";
import { t } from "../../strings/class.ts";
import { keptFile } from "./handout.ts";
import { api, lesson, token } from "./member.ts";
import { borrow, untouchedStart } from "./owning.ts";

const NOISE = ["dropout", "layer_drop"]; // the model's own options that can change once it is made

const wanted = computed(() => lesson.value?.checkpoint ?? null);
let kept: { id: string; file: File; untouched: ModelInfo | null } | null = null;
let opening: Promise<unknown> = Promise.resolve();

async function fetchModel(id: string): Promise<File> {
  if (token.peek()) return api.download(fileOf("checkpoints", id), t("startingModel"));
  const file = await keptFile(id);
  if (!file) throw new Problem(t("fileAgain"));
  return new File([file.content], t("startingModel"));
}

async function open(then: () => Promise<void>): Promise<void> {
  const id = wanted.peek();
  if (!id) return;
  if (kept?.id !== id) kept = { id, file: await fetchModel(id), untouched: null };
  const start = kept;
  if (start.untouched && start.untouched === model.peek()) return then();
  await borrow(start.file, null, () => {
    start.untouched = model.peek();
    return then();
  });
}

/** Unless another model is in hand. */
export async function openStartingModel(): Promise<void> {
  if (!model.peek() || untouchedStart.peek()) await (opening = open(async () => {}));
}

function tune(): Promise<void> {
  const { config } = model.peek()!;
  const chosen = Object.entries(choices.peek().changes).filter(([name]) => !(name in config) || NOISE.includes(name));
  const changes = { steps: plan.peek()?.settings.steps, ...Object.fromEntries(chosen) };
  const tuning = { ...USUAL_TUNING, mode: "full" as const, weights: [] };
  return fineTune({ tuning, unknown: "grow", changes, loop: null, method: "supervised", reward: null });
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
