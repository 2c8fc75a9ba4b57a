// Written by scripts/protocol.py. Do not edit.
export {};

export interface Answer {
  printed: string;
  error: string | null;
}

declare module "./index.ts" {
  interface Commands {
    "console.run": { arguments: { source: string }; result: Answer };
  }
}
