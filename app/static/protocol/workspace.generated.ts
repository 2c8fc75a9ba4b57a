// Written by scripts/protocol.py. Do not edit.
import type { File } from "./data.generated.ts";
import type { Message } from "./conversations.generated.ts";
import type { ReadOptions } from "./data.generated.ts";
export {};

export interface RunRecord {
  facts: Record<string, unknown>;
  loss: number | null;
  losses: Float32Array;
  seconds: Float32Array;
  validation: Array<[number, number]>;
}

export interface Snapshot {
  id: string;
  step: number;
  content: Uint8Array<ArrayBuffer> | null;
  checksum: string;
  base: string;
}

declare module "./index.ts" {
  interface Commands {
    "workspace.snapshot": { arguments: { name: string }; result: Snapshot };
    "workspace.renamed": { arguments: { content: Uint8Array<ArrayBuffer>; name: string }; result: Uint8Array<ArrayBuffer> };
    "workspace.give_text": { arguments: { text?: Array<File> | string | null; options?: ReadOptions | null; conversations?: Array<Array<Message>> | null }; result: null };
    "workspace.put_down": { arguments: Record<string, never>; result: null };
    "workspace.record": { arguments: Record<string, never>; result: RunRecord };
  }
}
