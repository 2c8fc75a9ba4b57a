// Written by scripts/protocol.py. Do not edit.
export {};

declare module "./index.ts" {
  interface Commands {
    "picking.answers": { arguments: { question: string }; result: Array<string> };
  }
}
