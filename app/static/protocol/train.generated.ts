// Written by scripts/protocol.py. Do not edit.
import type { Choices } from "./model.generated.ts";
import type { Message } from "./conversations.generated.ts";
import type { Sample } from "./shared.generated.ts";
export {};

export interface Progress {
  step: number;
  loss: number;
  validation_loss: number | null;
  seconds: number;
  rate: number;
  gradient_norm: number;
  tokens_per_second: number;
  perplexity: number | null;
  accuracy: number | null;
  bits_per_byte: number | null;
  memory: number;
}

export interface Report {
  progress: Progress;
  steps: number;
  losses: Float32Array;
  validation: Array<[number, number]>;
  peak_rate: number;
  cancellable: boolean;
}

export interface Sampled {
  samples: Array<Sample>;
}

declare module "./index.ts" {
  interface Commands {
    "train.start": { arguments: { choices: Choices; until?: number | null; samples?: boolean }; result: null };
    "train.resume": { arguments: { steps?: number | null; until?: number | null; samples?: boolean; conversations?: Array<Array<Message>> | null; changes?: Record<string, unknown> | null }; result: null };
    "train.stop": { arguments: Record<string, never>; result: null };
  }
  interface Events {
    "train.Report": Report;
    "train.Sampled": Sampled;
  }
}
