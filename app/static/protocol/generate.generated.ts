// Written by scripts/protocol.py from chalklm/commands/generate.py. Do not edit.
export {};

export interface Sampling {
  max_tokens: number;
  temperature: number;
  top_k: number | null;
  top_p: number | null;
  seed: number | null;
}

export interface Scores {
  ids: Array<number>;
  logits: Float32Array;
}

export interface Written {
  text: string;
}

declare module "./index.ts" {
  interface Commands {
    "generate.text": { arguments: { prompt: string; sampling: Sampling }; result: string };
    "generate.scores": { arguments: { text: string }; result: Scores };
  }
  interface Events {
    "generate.Written": Written;
  }
}
