// Written by scripts/protocol.py. Do not edit.
import type { Choices } from "./model.generated.ts";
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

export interface Stack {
  count: number;
  pieces: Array<Piece>;
  parameters: number;
}

export interface Weight {
  name: string;
  shape: Array<number>;
  parameters: number;
}

declare module "./index.ts" {
  interface Commands {
    "architecture.planned": { arguments: { choices: Choices }; result: Architecture };
    "architecture.held": { arguments: Record<string, never>; result: Architecture };
  }
}
