// Written by scripts/protocol.py. Do not edit.
import type { Choices } from "./model.generated.ts";
export {};

export interface Remark {
  severity: "error" | "warning";
  text: string;
  file: "model" | "loop" | "supervised" | "dpo" | "reinforce" | "reward";
  line: number | null;
  related: Array<number>;
}

export interface Review {
  remarks: Array<Remark>;
  parameters: number | null;
  original_parameters: number;
  printed: string;
}

export interface Tool {
  call: string;
  meaning: string;
}

declare module "./index.ts" {
  interface Commands {
    "code.tools": { arguments: Record<string, never>; result: Array<Tool> };
    "code.read": { arguments: { source: string; file?: "model" | "loop" | "supervised" | "dpo" | "reinforce" | "reward" }; result: Array<Remark> };
    "code.review": { arguments: { choices: Choices }; result: Review };
    "code.ping": { arguments: Record<string, never>; result: null };
  }
}
