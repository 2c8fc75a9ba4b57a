// Written by scripts/protocol.py. Do not edit.
import type { Sampling } from "./shared.generated.ts";
import type { Token } from "./shared.generated.ts";
export {};

export interface Attending {
  heads: Array<number>;
  weights: Float32Array;
  patterns: Float32Array;
  queries: Float32Array | null;
  keys: Float32Array | null;
  values: Float32Array | null;
}

export interface Candidate {
  id: number;
  label: string;
  score: number;
  plain: number;
  tempered: number;
  chance: number;
  usual: number | null;
}

export interface Chances {
  candidates: Array<Candidate>;
  slices: Array<Slice>;
  kept: number;
  choices: number;
  draw: number;
  drawn: Token;
  shift: number | null;
}

export interface Encoded {
  tokens: Array<Token>;
  unknown: Array<string>;
}

export interface Followed {
  step: number;
  journey: Journey;
  guesses: Array<Array<Guess> | null>;
  usual: Float32Array | null;
}

export interface Guess {
  id: number;
  label: string;
  chance: number;
}

export interface Journey {
  tokens: number;
  recent: number;
  embeddings: Float32Array | null;
  entry: Stop;
  layers: Array<Stop>;
  logits: Float32Array;
}

export interface Slice {
  id: number;
  label: string;
  chance: number;
  start: number;
}

export interface Stage {
  name: string;
  kind: "attention" | "mlp" | "other";
  residual: boolean;
  result: Float32Array | null;
  attention: Attending | null;
  neurons: Float32Array | null;
}

export interface Stop {
  name: string;
  stages: Array<Stage>;
  state: Float32Array | null;
  logits: Float32Array | null;
}

export interface Surprise {
  texts: Array<Array<Surprising>>;
  loss: number | null;
  blind: number;
  unknown: Array<string>;
}

export interface Surprising {
  id: number;
  label: string;
  loss: number | null;
}

declare module "./index.ts" {
  interface Commands {
    "inside.encode": { arguments: { text: string }; result: Encoded };
    "inside.follow": { arguments: { ids: Array<number>; off?: Array<number> | null }; result: Followed };
    "inside.chances": { arguments: { logits: Float32Array; sampling: Sampling; usual?: Float32Array | null }; result: Chances };
    "inside.surprise": { arguments: { text: string }; result: Surprise };
    "inside.expected": { arguments: { ids: Array<number> }; result: Array<Guess> };
  }
}
