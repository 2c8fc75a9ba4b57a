// Written by scripts/protocol.py. Do not edit.
export {};

export interface Piece {
  at: number;
  content: Uint8Array<ArrayBuffer>;
  done: number;
}

export interface Way {
  format: "gguf" | "transformers" | "peft" | "genai" | "pytorch";
  architecture: string | null;
  obstacle: string | null;
}

declare module "./index.ts" {
  interface Commands {
    "export.ways": { arguments: Record<string, never>; result: Array<Way> };
    "export.send": { arguments: { format: "gguf" | "transformers" | "peft" | "genai" | "pytorch"; half?: boolean }; result: null };
    "export.modelfile": { arguments: { gguf: string }; result: string };
  }
  interface Events {
    "export.Piece": Piece;
  }
}
