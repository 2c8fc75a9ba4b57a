// Written by scripts/protocol.py from chalklm/commands/inside.py. Do not edit.
export {};

export interface Encoded {
  tokens: Array<Token>;
  unknown: Array<string>;
}

export interface Token {
  id: number;
  label: string;
}

export interface Followed {
  step: number;
  journey: Journey;
  guesses: Array<Array<Guess> | null>;
  usual: Float32Array | null;
}

export interface Journey {
  tokens: number;
  recent: number;
  embeddings: Float32Array | null;
  entry: Stop;
  layers: Array<Stop>;
  logits: Float32Array;
}

export interface Stop {
  name: string;
  stages: Array<Stage>;
  state: Float32Array | null;
  logits: Float32Array | null;
}

export interface Stage {
  name: string;
  kind: "attention" | "mlp" | "other";
  residual: boolean;
  result: Float32Array | null;
  attention: Attending | null;
  neurons: Float32Array | null;
}

export interface Attending {
  heads: Array<number>;
  weights: Float32Array;
  patterns: Float32Array;
  queries: Float32Array | null;
  keys: Float32Array | null;
  values: Float32Array | null;
}

export interface Guess {
  id: number;
  label: string;
  chance: number;
}

export interface Sampling {
  max_tokens: number;
  temperature: number;
  top_k: number | null;
  top_p: number | null;
  seed: number | null;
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

export interface Candidate {
  id: number;
  label: string;
  score: number;
  plain: number;
  tempered: number;
  chance: number;
  usual: number | null;
}

export interface Slice {
  id: number;
  label: string;
  chance: number;
  start: number;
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
