// Written by scripts/protocol.py. Do not edit.
import type { Prompt } from "./shared.generated.ts";
import type { Sampling } from "./shared.generated.ts";
export {};

export interface Reply {
  text: string;
  ids: Array<number>;
  finished: boolean;
}

export interface Scores {
  ids: Array<number>;
  logits: Float32Array;
}

export interface Written {
  text: string;
  ids: Array<number>;
  before: boolean;
}

declare module "./index.ts" {
  interface Commands {
    "generate.write": { arguments: { prompt: Prompt; sampling: Sampling; drawn?: Array<number> | null }; result: Reply };
    "generate.text": { arguments: { prompt: string; sampling: Sampling }; result: string };
    "generate.scores": { arguments: { text: string }; result: Scores };
  }
  interface Events {
    "generate.Written": Written;
  }
}
