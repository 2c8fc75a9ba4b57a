// Written by scripts/protocol.py from chalklm/commands/model.py. Do not edit.
export {};

export interface Choices {
  preset: string;
  recipe: string;
  tokeniser: string;
  vocabulary: number;
  changes: Record<string, unknown>;
  code: string | null;
}

export interface Plan {
  config: GPTConfig;
  settings: TrainSettings;
  parameters: number;
}

export interface GPTConfig {
  vocab_size: number;
  context: number;
  layers: number;
  heads: number;
  width: number;
  mlp_factor: number;
  position: "rope" | "learned" | "none";
  activation: "relu2" | "gelu";
  norm: "rms" | "layer";
  norm_gain: boolean;
  norm_epsilon: number;
  bias: boolean;
  qk_norm: boolean;
  embedding_norm: boolean;
  tied: boolean;
  soft_cap: number;
  dropout: number;
  layer_drop: number;
  start: "classic" | "quiet";
}

export interface TrainSettings {
  steps: number;
  batch: number;
  seed: number;
  optimiser: "adamw" | "muon";
  rate: number;
  embedding_factor: number;
  head_factor: number;
  other_factor: number;
  warmup: number;
  decay: number;
  final_rate: number;
  beta1: number;
  beta2: number;
  momentum: number;
  weight_decay: number;
  clip: number;
  label_smoothing: number;
  validate_every: number | null;
  precision: "auto" | "f32" | "mixed";
  recompute: boolean | null;
  accumulate: number | null;
  window: number | null;
  trainable: Array<string> | null;
  orthogonal: boolean;
  keep_best: boolean;
}

export interface ModelInfo {
  name: string;
  config: GPTConfig;
  parameters: number;
  tokeniser: string;
  source: string;
  settings: TrainSettings | null;
  losses: Float32Array;
  validation: Array<[number, number]>;
  samples: Array<Sample>;
  chats: boolean;
  tuned: boolean;
  adapters: Array<AdapterInfo>;
  code: string | null;
}

export interface Sample {
  step: number;
  text: string;
}

export interface AdapterInfo {
  name: string;
  rank: number;
  parameters: number;
  attached: boolean;
}

declare module "./index.ts" {
  interface Commands {
    "model.plan": { arguments: { choices: Choices }; result: Plan };
    "model.describe": { arguments: Record<string, never>; result: ModelInfo };
  }
  interface Events {
    "model.ModelInfo": ModelInfo;
  }
}
