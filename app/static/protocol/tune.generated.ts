// Written by scripts/protocol.py. Do not edit.
import type { Message } from "./conversations.generated.ts";
import type { TrainSettings } from "./shared.generated.ts";
import type { Tuning } from "./shared.generated.ts";
export {};

export interface Preview {
  settings: TrainSettings;
  trained: number;
  unknown: Array<string>;
  unknown_count: number;
}

export interface Request {
  tuning: Tuning;
  conversations: Array<Array<Message>> | null;
  unknown: "refuse" | "grow" | "drop";
  changes: Record<string, unknown>;
}

declare module "./index.ts" {
  interface Commands {
    "tune.preview": { arguments: { request: Request }; result: Preview };
    "tune.start": { arguments: { request: Request; until?: number | null; samples?: boolean }; result: null };
    "tune.undo": { arguments: Record<string, never>; result: null };
  }
}
