// Written by scripts/protocol.py from chalklm/commands/train.py. Do not edit.
export {};

export interface Choices {
  preset: string;
  recipe: string;
  tokeniser: string;
  vocabulary: number;
  changes: Record<string, unknown>;
  code: string | null;
}

export interface Message {
  role: "user" | "assistant" | "system";
  content: string;
}

export interface Report {
  progress: Progress;
  steps: number;
  losses: Float32Array;
  validation: Array<[number, number]>;
  peak_rate: number;
  cancellable: boolean;
}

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

export interface Sampled {
  samples: Array<Sample>;
}

export interface Sample {
  step: number;
  text: string;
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
