// Written by scripts/protocol.py. Do not edit.
import type { GPTConfig } from "./shared.generated.ts";
import type { Sample } from "./shared.generated.ts";
import type { TrainSettings } from "./shared.generated.ts";
export {};

export interface AdapterInfo {
  name: string;
  rank: number;
  parameters: number;
  attached: boolean;
}

export interface Choices {
  preset: string;
  recipe: string;
  tokeniser: string;
  vocabulary: number;
  changes: Record<string, unknown>;
  code: string | null;
  loop: string | null;
}

export interface Estimate {
  layout: Layout | null;
  memory: number;
  limit: number;
}

export interface Layout {
  half: boolean;
  recompute: boolean;
  micro_batches: number;
}

export interface ModelInfo {
  id: string;
  parent: string | null;
  origin: Choices | null;
  name: string;
  config: GPTConfig;
  parameters: number;
  tokeniser: string;
  source: string;
  text: Source | null;
  loss: number | null;
  blown_up: boolean;
  settings: TrainSettings | null;
  losses: Float32Array;
  validation: Array<[number, number]>;
  figures: Record<string, Array<[number, number]>>;
  samples: Array<Sample>;
  chats: boolean;
  follows_up: boolean;
  private: boolean;
  tuned: boolean;
  adapters: Array<AdapterInfo>;
  code: string | null;
  loop: string | null;
  tuning: TuningInfo | null;
}

export interface Plan {
  config: GPTConfig;
  settings: TrainSettings;
  parameters: number;
}

export interface Source {
  name: string;
  fingerprint: string;
}

export interface TuningInfo {
  method: "supervised" | "dpo" | "reinforce";
  loop: string | null;
  reward: string | null;
}

declare module "./index.ts" {
  interface Commands {
    "model.plan": { arguments: { choices: Choices }; result: Plan };
    "model.estimate": { arguments: { choices: Choices }; result: Estimate };
    "model.describe": { arguments: Record<string, never>; result: ModelInfo };
  }
  interface Events {
    "model.ModelInfo": ModelInfo;
  }
}
