// Written by scripts/protocol.py. Do not edit.
export {};

export interface RunRecord {
  facts: Record<string, unknown>;
  losses: Float32Array;
  seconds: Float32Array;
  validation: Array<[number, number]>;
}

declare module "./index.ts" {
  interface Commands {
    "runs.record": { arguments: Record<string, never>; result: RunRecord };
  }
}
