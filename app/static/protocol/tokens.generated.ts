// Written by scripts/protocol.py. Do not edit.
export {};

export interface Cut {
  tokens: Array<Token>;
  characters: number;
  last_merge: MergeStep | null;
}

export interface Entry {
  token: Token;
  count: number;
}

export interface MergeStep {
  left: Token;
  right: Token;
  merged: Token;
  seen: number;
}

export interface Token {
  id: number | null;
  label: string;
}

export interface TokenSummary {
  kind: string;
  size: number;
  merges: number;
  train_tokens: number;
  validation_tokens: number;
  by_document: boolean;
  most_parameters: number;
  shortfall: string | null;
}

export interface Vocabulary {
  matches: number;
  entries: Array<Entry>;
}

declare module "./index.ts" {
  interface Commands {
    "tokens.summary": { arguments: { kind: string; size: number; recipe?: string }; result: TokenSummary };
    "tokens.cut": { arguments: { kind: string; size: number; text: string; merges?: number | null; recipe?: string }; result: Cut };
    "tokens.vocabulary": { arguments: { kind: string; size: number; search?: string; pages?: number; recipe?: string }; result: Vocabulary };
  }
}
