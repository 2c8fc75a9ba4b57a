// Written by scripts/protocol.py. Do not edit.
import type { Choices } from "./model.generated.ts";
import type { Message } from "./conversations.generated.ts";
import type { Summary } from "./shared.generated.ts";
import type { TrainSettings } from "./shared.generated.ts";
import type { Tuning } from "./shared.generated.ts";
export {};

export interface Preview {
  settings: TrainSettings;
  trained: number;
  unknown: Array<string>;
  unknown_count: number;
  long_questions: number;
}

export interface Progress {
  step: number;
  loss: number;
  validation_loss: number | null;
  seconds: number;
  learning_rate: number;
  gradient_norm: number;
  tokens_per_second: number;
  perplexity: number | null;
  accuracy: number | null;
  bits_per_byte: number | null;
  memory: number;
  figures: Record<string, number>;
}

export interface Report {
  id: string;
  progress: Progress;
  steps: number;
  losses: Float32Array;
  validation: Array<[number, number]>;
  figures: Record<string, Array<[number, number]>>;
  peak_rate: number;
  cancellable: boolean;
  blown_up: boolean;
}

export interface Request {
  tuning: Tuning;
  unknown: "refuse" | "grow" | "drop";
  changes: Record<string, unknown>;
  loop: string | null;
  method: "supervised" | "dpo" | "reinforce";
  reward: string | null;
}

export interface Statistics {
  loss: number;
  perplexity: number;
  accuracy: number;
  weight_norm: number;
  gradient_norm: number;
  weights: Record<string, Summary>;
  gradients: Record<string, Summary>;
}

declare module "./index.ts" {
  interface Commands {
    "train.start": { arguments: { choices: Choices; until?: number | null; samples?: boolean }; result: null };
    "train.resume": { arguments: { steps?: number | null; until?: number | null; samples?: boolean; conversations?: Array<Array<Message>> | null; changes?: Record<string, unknown> | null }; result: null };
    "train.finetune": { arguments: { request: Request; conversations?: Array<Array<Message>> | null; until?: number | null; samples?: boolean }; result: null };
    "train.preview": { arguments: { request: Request; conversations?: Array<Array<Message>> | null }; result: Preview };
    "train.stop": { arguments: Record<string, never>; result: null };
    "train.cancel": { arguments: Record<string, never>; result: boolean };
    "train.undo": { arguments: Record<string, never>; result: null };
    "train.set_learning_rate": { arguments: { learning_rate: number }; result: null };
    "train.statistics": { arguments: Record<string, never>; result: Statistics };
    "train.use_best": { arguments: Record<string, never>; result: number };
  }
  interface Events {
    "train.Report": Report;
  }
}
