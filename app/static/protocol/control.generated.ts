// Written by scripts/protocol.py. Do not edit.
import type { Choices } from "./model.generated.ts";
import type { Summary } from "./shared.generated.ts";
export {};

export interface Estimate {
  layout: Layout;
  memory: number;
  limit: number;
}

export interface Layout {
  half: boolean;
  recompute: boolean;
  parts: number;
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
    "control.estimate": { arguments: { choices: Choices }; result: Estimate };
    "control.cancel": { arguments: Record<string, never>; result: boolean };
    "control.set_rate": { arguments: { rate: number }; result: null };
    "control.statistics": { arguments: Record<string, never>; result: Statistics };
    "control.use_best": { arguments: Record<string, never>; result: number };
  }
}
