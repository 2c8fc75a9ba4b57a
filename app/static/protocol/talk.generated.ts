// Written by scripts/protocol.py. Do not edit.
import type { Message } from "./conversations.generated.ts";
import type { Sampling } from "./shared.generated.ts";
export {};

export interface Continuation {
  text: string;
  log_probability: number;
}

export interface Embeddings {
  vectors: Array<Float32Array>;
  similarity: Array<Array<number>>;
}

export interface Logits {
  ids: Array<number>;
  logits: Float32Array;
}

export interface Prompt {
  text: string;
  chat: Array<Message>;
  before: boolean;
}

export interface Reply {
  text: string;
  ids: Array<number>;
  finished: boolean;
  unread: number;
}

export interface Search {
  beams: number;
  max_tokens: number;
}

export interface Token {
  label: string;
  detail: TokenDetail;
}

export interface TokenDetail {
  id: number;
  probability: number;
  loss: number;
  confidence: number;
  draw: number | null;
}

export interface Written {
  text: string;
  ids: Array<number>;
  before: boolean;
}

declare module "./index.ts" {
  interface Commands {
    "talk.details": { arguments: { prompt: Prompt; sampling: Sampling; drawn: Array<number>; first?: number }; result: Array<Token> };
    "talk.beams": { arguments: { prompt: Prompt; search: Search; whole_words?: boolean }; result: Array<Continuation> };
    "talk.embed": { arguments: { texts: Array<string> }; result: Embeddings };
    "talk.write": { arguments: { prompt: Prompt; sampling: Sampling; drawn?: Array<number> | null }; result: Reply };
    "talk.text": { arguments: { prompt: string; sampling: Sampling }; result: string };
    "talk.logits": { arguments: { text: string }; result: Logits };
  }
  interface Events {
    "talk.Written": Written;
  }
}
