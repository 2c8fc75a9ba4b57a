// Written by scripts/protocol.py. Do not edit.
export {};

declare module "./index.ts" {
  interface Commands {
    "checkpoint.save": { arguments: Record<string, never>; result: Uint8Array<ArrayBuffer> };
    "checkpoint.open": { arguments: { name: string; content: Uint8Array<ArrayBuffer>; run_code?: boolean }; result: null };
  }
}
