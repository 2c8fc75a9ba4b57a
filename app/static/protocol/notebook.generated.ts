// Written by scripts/protocol.py. Do not edit.
import type { File } from "./data.generated.ts";
export {};

export interface Outcome {
  count: number;
  failed: boolean;
  written: Array<File>;
}

export interface Shown {
  kind: "stdout" | "stderr" | "result" | "error" | "markdown" | "figure" | "bar" | "clear";
  text: string;
}

declare module "./index.ts" {
  interface Commands {
    "notebook.run": { arguments: { source: string; notebook?: string }; result: Outcome };
    "notebook.interrupt": { arguments: Record<string, never>; result: null };
    "notebook.complete": { arguments: { dotted: string }; result: Array<[string, boolean]> };
    "notebook.place": { arguments: { files: Array<File>; removed: Array<string> }; result: null };
  }
  interface Events {
    "notebook.Shown": Shown;
  }
}
