// Written by scripts/protocol.py. Do not edit.
import type { GPTConfig } from "./shared.generated.ts";
import type { TrainSettings } from "./shared.generated.ts";
export {};

export interface Attempt {
  name: string;
  outcome: "chosen" | "absent" | "wrong" | "failed" | "slower" | "lost";
  description: string;
  detail: string;
  flops: number | null;
}

export interface Checked {
  result: KernelResult;
}

export interface Device {
  name: string;
  description: string;
  software: boolean;
  flops: number;
  memory: number;
  facts: Record<string, unknown>;
  attempts: Array<Attempt>;
  suggestion: Suggestion;
  known: Record<string, Findings>;
}

export interface Findings {
  flops: number;
  kernels: Record<string, unknown>;
  checked: boolean;
  guessed: boolean;
}

export interface KernelResult {
  name: string;
  passed: boolean;
  error: number | null;
  seconds: number | null;
  problem: string;
}

export interface Machine {
  known: Record<string, Findings>;
  lost: Array<string>;
  memory: number | null;
}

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

export interface Suggestion {
  preset: string;
  batch: number;
  steps: number;
  changes: Record<string, number>;
}

declare module "./index.ts" {
  interface Commands {
    "device.open": { arguments: { name?: string; machine?: Machine | null; or_best?: boolean; quick?: boolean }; result: Device };
    "device.tune": { arguments: Record<string, never>; result: Findings | null };
    "device.check": { arguments: Record<string, never>; result: null };
    "device.profile": { arguments: { config: GPTConfig; settings: TrainSettings }; result: Profile };
  }
  interface Events {
    "device.Checked": Checked;
  }
}
