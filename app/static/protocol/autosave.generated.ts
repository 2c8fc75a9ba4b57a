// Written by scripts/protocol.py. Do not edit.
export {};

export interface Snapshot {
  name: string;
  step: number;
  fresh: boolean;
  new_run: boolean;
  content: Uint8Array<ArrayBuffer> | null;
}

declare module "./index.ts" {
  interface Commands {
    "autosave.take": { arguments: Record<string, never>; result: Snapshot };
    "autosave.restore": { arguments: { name: string; content: Uint8Array<ArrayBuffer>; run_code?: boolean }; result: boolean };
  }
}
