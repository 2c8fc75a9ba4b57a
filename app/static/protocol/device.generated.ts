// Written by scripts/protocol.py. Do not edit.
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

export interface Suggestion {
  preset: string;
  batch: number;
  steps: number;
  changes: Record<string, number>;
}

declare module "./index.ts" {
  interface Commands {
    "device.open": { arguments: { name?: string; machine?: Machine | null; or_best?: boolean }; result: Device };
    "device.check": { arguments: Record<string, never>; result: null };
  }
  interface Events {
    "device.Checked": Checked;
  }
}
