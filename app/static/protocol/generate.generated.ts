// Written by scripts/protocol.py from chalklm/commands/generate.py. Do not edit.
export {};

export interface Prompt {
  text: string;
  chat: Array<Message>;
  before: boolean;
}

export interface Message {
  role: "user" | "assistant" | "system";
  content: string;
}

export interface Sampling {
  max_tokens: number;
  temperature: number;
  top_k: number | null;
  top_p: number | null;
  seed: number | null;
}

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
