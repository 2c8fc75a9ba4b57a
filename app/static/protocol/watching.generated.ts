// Written by scripts/protocol.py. Do not edit.
import type { Sample } from "./shared.generated.ts";
export {};

export interface Sampled {
  samples: Array<Sample>;
}

export interface Scored {
  step: number;
  right: number;
  total: number;
  missed: Array<string>;
}

declare module "./index.ts" {
  interface Events {
    "watching.Sampled": Sampled;
    "watching.Scored": Scored;
  }
}
