// Written by scripts/protocol.py from chalklm/commands/tune.py. Do not edit.
export {};

export interface Request {
  tuning: Tuning;
  conversations: Array<Array<Message>> | null;
  unknown: "refuse" | "grow" | "drop";
  changes: Record<string, unknown>;
}

export interface Tuning {
  mode: "lora" | "last-layer" | "full";
  adapter: string;
  rank: number;
  alpha: number;
  weights: Array<string>;
}

export interface Message {
  role: "user" | "assistant" | "system";
  content: string;
}

export interface Preview {
  settings: TrainSettings;
  trained: number;
  unknown: Array<string>;
  unknown_count: number;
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

declare module "./index.ts" {
  interface Commands {
    "tune.preview": { arguments: { request: Request }; result: Preview };
    "tune.start": { arguments: { request: Request; until?: number | null; samples?: boolean }; result: null };
    "tune.undo": { arguments: Record<string, never>; result: null };
  }
}
