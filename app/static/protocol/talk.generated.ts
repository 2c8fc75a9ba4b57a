// Written by scripts/protocol.py from chalklm/commands/talk.py. Do not edit.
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

export interface Search {
  beams: number;
  max_tokens: number;
}

export interface Continuation {
  text: string;
  log_probability: number;
}

export interface Embeddings {
  vectors: Array<Float32Array>;
  similarity: Array<Array<number>>;
}

declare module "./index.ts" {
  interface Commands {
    "talk.details": { arguments: { prompt: Prompt; sampling: Sampling; drawn: Array<number>; first?: number }; result: Array<Token> };
    "talk.beams": { arguments: { prompt: Prompt; search: Search; whole_words?: boolean }; result: Array<Continuation> };
    "talk.embed": { arguments: { texts: Array<string> }; result: Embeddings };
  }
}
