// Written by scripts/protocol.py. Do not edit.
import type { GPTConfig } from "./shared.generated.ts";
import type { TrainSettings } from "./shared.generated.ts";
export {};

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
