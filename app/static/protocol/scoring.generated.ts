// Written by scripts/protocol.py. Do not edit.
export {};

export interface Outcome {
  bits_per_byte: number | null;
  code: string | null;
}

export interface Scoring {
  done: number;
}

declare module "./index.ts" {
  interface Commands {
    "scoring.size": { arguments: Record<string, never>; result: number };
    "scoring.score": { arguments: { name: string; file: Blob; run_code?: boolean }; result: Outcome };
  }
  interface Events {
    "scoring.Scoring": Scoring;
  }
}
