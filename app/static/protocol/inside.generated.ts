// Written by scripts/protocol.py. Do not edit.
import type { Choices } from "./model.generated.ts";
import type { Sampling } from "./shared.generated.ts";
import type { Token } from "./shared.generated.ts";
export {};

export interface Architecture {
  context: number;
  embedding: Piece;
  stacks: Array<Stack>;
  head: Piece;
  tied: boolean;
  parameters: number;
  bytes: number;
  shares: Record<string, number>;
}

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
  logit: number;
  plain: number;
  tempered: number;
  probability: number;
  usual: number | null;
}

export interface Distribution {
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
  forward: ForwardPass;
  guesses: Array<Array<Guess> | null>;
  usual: Float32Array | null;
}

export interface ForwardPass {
  tokens: number;
  recent: number;
  embeddings: Float32Array | null;
  entry: Stop;
  layers: Array<Stop>;
  logits: Float32Array;
}

export interface Guess {
  id: number;
  label: string;
  probability: number;
}

export interface Piece {
  name: string;
  kind: "attention" | "mlp" | "other" | "embedding" | "head";
  weights: Array<Weight>;
  parameters: number;
  bytes: number;
  shape: Array<number> | null;
  residual: boolean;
  heads: number;
  neurons: number;
}

export interface Slice {
  id: number;
  label: string;
  probability: number;
  start: number;
}

export interface Stack {
  count: number;
  pieces: Array<Piece>;
  parameters: number;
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

export interface Weight {
  name: string;
  shape: Array<number>;
  parameters: number;
}

declare module "./index.ts" {
  interface Commands {
    "inside.encode": { arguments: { text: string }; result: Encoded };
    "inside.follow": { arguments: { ids: Array<number>; off?: Array<number> | null; given?: number | null }; result: Followed };
    "inside.distribution": { arguments: { logits: Float32Array; sampling: Sampling; usual?: Float32Array | null }; result: Distribution };
    "inside.surprise": { arguments: { text: string }; result: Surprise };
    "inside.expected": { arguments: { ids: Array<number> }; result: Array<Guess> };
    "inside.planned_architecture": { arguments: { choices: Choices }; result: Architecture };
    "inside.architecture": { arguments: Record<string, never>; result: Architecture };
  }
}
