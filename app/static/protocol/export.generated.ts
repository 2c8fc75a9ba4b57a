// Written by scripts/protocol.py. Do not edit.
export {};

export interface Way {
  format: "transformers" | "genai";
  architecture: string | null;
  obstacle: string | null;
}

declare module "./index.ts" {
  interface Commands {
    "export.ways": { arguments: Record<string, never>; result: Array<Way> };
    "export.zipped": { arguments: { format: "transformers" | "genai"; half?: boolean }; result: Uint8Array<ArrayBuffer> };
  }
}
