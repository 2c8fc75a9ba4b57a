// Written by scripts/protocol.py. Do not edit.

export const MODEL_SETTINGS = {
  context: {"kind": "whole", "default": 128, "min": 1, "max": 32768},
  layers: {"kind": "whole", "default": 4, "min": 0, "max": 128},
  heads: {"kind": "whole", "default": 4, "min": 1, "max": 256},
  width: {"kind": "whole", "default": 192, "min": 1, "max": 16384},
  mlp_factor: {"kind": "whole", "default": 4, "min": 1, "max": 64},
  position: {"kind": "word", "default": "rope", "options": ["rope", "learned", "none"]},
  activation: {"kind": "word", "default": "relu2", "options": ["relu2", "gelu", "gelu_exact", "relu", "silu"]},
  norm: {"kind": "word", "default": "rms", "options": ["rms", "layer"]},
  norm_gain: {"kind": "flag", "default": false},
  norm_epsilon: {"kind": "number", "default": 1e-08, "min": 1e-12, "max": 1},
  bias: {"kind": "flag", "default": false},
  qk_norm: {"kind": "flag", "default": true},
  embedding_norm: {"kind": "flag", "default": false},
  tied: {"kind": "flag", "default": true},
  soft_cap: {"kind": "number", "default": 0.0, "min": 0, "max": 10000.0},
  dropout: {"kind": "number", "default": 0.0, "min": 0, "max": 0.95},
  layer_drop: {"kind": "number", "default": 0.0, "min": 0, "max": 0.95},
  start: {"kind": "word", "default": "classic", "options": ["classic", "quiet"]},
  architecture: {"kind": "word", "default": "gpt", "options": ["gpt", "llama"]},
  kv_heads: {"kind": "whole", "default": null, "min": 1, "max": 256},
  head_size: {"kind": "whole", "default": null, "min": 1, "max": 16384},
  mlp_width: {"kind": "whole", "default": null, "min": 1, "max": 1048576},
  qkv_bias: {"kind": "flag", "default": false},
  rope_base: {"kind": "number", "default": 10000.0, "min": 2, "max": 1000000000000.0},
  rope_scaling: {"kind": "word", "default": "none", "options": ["none", "linear", "llama3", "yarn"]},
  rope_factor: {"kind": "number", "default": 1.0, "min": 1, "max": 10000.0},
  rope_context: {"kind": "whole", "default": 8192, "min": 1, "max": 16777216},
  rope_slow: {"kind": "number", "default": 1.0, "min": 0.001, "max": 10000.0},
  rope_fast: {"kind": "number", "default": 4.0, "min": 0.001, "max": 10000.0},
  rope_gain: {"kind": "number", "default": 1.0, "min": 0.001, "max": 1000.0},
} as const;

export const TRAINING_SETTINGS = {
  steps: {"kind": "whole", "default": 1000, "min": 1, "max": 10000000},
  batch: {"kind": "whole", "default": 16, "min": 1, "max": 4096},
  seed: {"kind": "whole", "default": 0, "min": 0, "max": 4294967295},
  optimiser: {"kind": "word", "default": "adamw", "options": ["adamw", "muon"]},
  learning_rate: {"kind": "number", "default": 0.002, "min": 0, "max": 100},
  embedding_factor: {"kind": "number", "default": 1.0, "min": 0, "max": 1000},
  head_factor: {"kind": "number", "default": 1.0, "min": 0, "max": 1000},
  other_factor: {"kind": "number", "default": 1.0, "min": 0, "max": 1000},
  warmup: {"kind": "whole", "default": 100, "min": 0, "max": 10000000},
  decay: {"kind": "number", "default": 0.7, "min": 0, "max": 1},
  final_rate: {"kind": "number", "default": 0.0, "min": 0, "max": 1},
  beta1: {"kind": "number", "default": 0.9, "min": 0, "max": 0.9999},
  beta2: {"kind": "number", "default": 0.99, "min": 0, "max": 0.9999},
  momentum: {"kind": "number", "default": 0.95, "min": 0, "max": 0.9999},
  weight_decay: {"kind": "number", "default": 0.1, "min": 0, "max": 10},
  clip: {"kind": "number", "default": 1.0, "min": 0, "max": 1000},
  label_smoothing: {"kind": "number", "default": 0.0, "min": 0, "max": 1},
  validate_every: {"kind": "whole", "default": null, "min": 0, "max": 10000000},
  precision: {"kind": "word", "default": "auto", "options": ["auto", "f32", "mixed"]},
  recompute: {"kind": "flag", "default": null},
  accumulate: {"kind": "whole", "default": null, "min": 1, "max": 4096},
  window: {"kind": "whole", "default": null, "min": 1, "max": 32768},
  trainable: {"kind": "list", "default": null},
  orthogonal: {"kind": "flag", "default": false},
  keep_best: {"kind": "flag", "default": false},
  beta: {"kind": "number", "default": 0.1, "min": 0, "max": 1000},
  group: {"kind": "whole", "default": 8, "min": 2, "max": 256},
  answer_tokens: {"kind": "whole", "default": 32, "min": 1, "max": 32768},
  muon_rounds: {"kind": "whole", "default": 5, "min": 1, "max": 5},
} as const;

export const ALIASES = {
  rate: "learning_rate",
} as const;

export const PRESETS = {
  mini: {"layers": 1, "heads": 2, "width": 32, "context": 16, "batch": 16, "steps": 2000, "dropout": 0.0},
  tiny: {"layers": 2, "heads": 2, "width": 64, "context": 64, "batch": 16, "steps": 2000, "dropout": 0.0},
  small: {"layers": 4, "heads": 4, "width": 192, "context": 128, "batch": 16, "steps": 1000, "dropout": 0.0},
  base: {"layers": 6, "heads": 4, "width": 256, "context": 128, "batch": 32, "steps": 1000, "dropout": 0.0},
  baby: {"layers": 6, "heads": 6, "width": 384, "context": 256, "batch": 64, "steps": 600, "dropout": 0.1},
} as const;

export const USUAL_CHOICES = {
  preset: "small",
  recipe: "default",
  tokeniser: "char",
  vocabulary: 2000,
  changes: {},
  code: null,
  loop: null,
} as const;

export const USUAL_TUNING = {
  mode: "lora",
  adapter: "tuned",
  rank: 8,
  alpha: 16.0,
  weights: ["*"],
} as const;

export const RECIPES = ["default", "llama", "v1", "v2"] as const;

export const WRITTEN = "your conversations" as const;
