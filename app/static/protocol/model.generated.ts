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

export interface Plan {
  config: GPTConfig;
  settings: TrainSettings;
  parameters: number;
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
