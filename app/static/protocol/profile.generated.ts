// Written by scripts/protocol.py from chalklm/commands/profile.py. Do not edit.
export {};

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

export interface Profile {
  device: string;
  mixed: boolean;
  step: Row;
  kernels: Array<Row>;
  problem: string;
}

export interface Row {
  name: string;
  calls: number;
  seconds: number;
  flops: number;
  bytes: number;
}

declare module "./index.ts" {
  interface Commands {
    "profile.step": { arguments: { config: GPTConfig; settings: TrainSettings }; result: Profile };
  }
}
