/** The page's address: the settings that it was opened with, and an address that gives someone else the same. */
import type { Choices } from "../protocol/model.generated.ts";
import type { GPTConfig, TrainSettings } from "../protocol/shared.generated.ts";

export type Setting = keyof (GPTConfig & TrainSettings);

export const link = new URLSearchParams(location.search);

/** What is not of the right kind stays as it was typed, so that Python's refusal can quote it. */
const number = (text: string) => (Number.isFinite(Number(text)) ? Number(text) : text);
const flag = (text: string) => (text === "true" ? true : text === "false" ? false : text);
const word = (text: string) => text;

export const globsIn = (text: string) => text.split(/[\s,]+/).filter(Boolean);

/** Each setting is a parameter of the same name. Any other parameter, such as a mail program's, is not ours. */
const READERS: Record<Exclude<Setting, "vocab_size">, (text: string) => unknown> = {
  context: number,
  layers: number,
  heads: number,
  width: number,
  mlp_factor: number,
  position: word,
  activation: word,
  norm: word,
  norm_gain: flag,
  norm_epsilon: number,
  bias: flag,
  qk_norm: flag,
  embedding_norm: flag,
  tied: flag,
  soft_cap: number,
  dropout: number,
  layer_drop: number,
  start: word,
  steps: number,
  batch: number,
  seed: number,
  optimiser: word,
  rate: number,
  embedding_factor: number,
  head_factor: number,
  other_factor: number,
  warmup: number,
  decay: number,
  final_rate: number,
  beta1: number,
  beta2: number,
  momentum: number,
  weight_decay: number,
  clip: number,
  label_smoothing: number,
  validate_every: number,
  precision: word,
  recompute: flag,
  accumulate: number,
  window: number,
  trainable: globsIn,
  orthogonal: flag,
  keep_best: flag,
};

const USUAL = { recipe: "default", tokeniser: "char", vocabulary: 2000 };

export function linkedChoices(parameters = link): Choices {
  const changes = Object.entries(READERS).flatMap(([name, read]) => {
    const text = parameters.get(name)?.trim();
    return text ? [[name, read(text)]] : [];
  });
  return {
    preset: parameters.get("preset") ?? "small",
    recipe: parameters.get("recipe") ?? USUAL.recipe,
    tokeniser: parameters.get("tokeniser") ?? USUAL.tokeniser,
    vocabulary: Number(parameters.get("vocabulary")) || USUAL.vocabulary,
    changes: Object.fromEntries(changes),
    code: null,
  };
}

/** It always names the preset, so that another computer does not suggest its own, and the seed. */
export function linkTo(dataset: string | null, choices: Choices): string {
  const unusual = (Object.keys(USUAL) as (keyof typeof USUAL)[]).filter((name) => choices[name] !== USUAL[name]);
  const parameters = {
    ...(dataset !== null && { dataset }),
    preset: choices.preset,
    ...Object.fromEntries(unusual.map((name) => [name, choices[name]])),
    seed: 0,
    ...choices.changes,
  };
  const query = new URLSearchParams(Object.entries(parameters).map(([name, value]) => [name, String(value)]));
  return new URL(`?${query}`, location.href).href;
}
