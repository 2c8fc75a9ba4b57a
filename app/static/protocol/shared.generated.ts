// Written by scripts/protocol.py. Do not edit.
export {};

export interface GPTConfig {
  vocab_size: number;
  context: number;
  layers: number;
  heads: number;
  width: number;
  mlp_factor: number;
  position: "rope" | "learned" | "none";
  activation: "relu2" | "gelu" | "gelu_exact" | "relu" | "silu";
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
  architecture: "gpt" | "llama";
  kv_heads: number | null;
  head_size: number | null;
  mlp_width: number | null;
  qkv_bias: boolean;
  rope_base: number;
  rope_scaling: "none" | "linear" | "llama3" | "yarn";
  rope_factor: number;
  rope_context: number;
  rope_slow: number;
  rope_fast: number;
  rope_gain: number;
}

export interface Sample {
  step: number;
  text: string;
}

export interface Sampling {
  max_tokens: number;
  temperature: number;
  top_k: number | null;
  top_p: number | null;
  seed: number | null;
}

export interface Summary {
  mean: number;
  std: number;
  min: number;
  max: number;
  norm: number;
  sparsity: number;
  finite: boolean;
}

export interface Token {
  id: number;
  label: string;
}

export interface TrainSettings {
  steps: number;
  batch: number;
  seed: number;
  optimiser: "adamw" | "muon";
  learning_rate: number;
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
  beta: number;
  group: number;
  answer_tokens: number;
  muon_rounds: number;
}

export interface Tuning {
  mode: "lora" | "last-layer" | "full";
  adapter: string;
  rank: number;
  alpha: number;
  weights: Array<string>;
}
