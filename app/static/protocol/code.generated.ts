// Written by scripts/protocol.py from chalklm/commands/code.py. Do not edit.
export {};

export interface Remark {
  severity: "error" | "warning";
  text: string;
  line: number | null;
  related: Array<number>;
}

export interface Choices {
  preset: string;
  recipe: string;
  tokeniser: string;
  vocabulary: number;
  changes: Record<string, unknown>;
  code: string | null;
}

export interface Review {
  remarks: Array<Remark>;
  parameters: number | null;
  original_parameters: number;
  printed: string;
}

declare module "./index.ts" {
  interface Commands {
    "code.read": { arguments: { source: string }; result: Array<Remark> };
    "code.review": { arguments: { choices: Choices; source: string }; result: Review };
    "code.ping": { arguments: Record<string, never>; result: null };
  }
}
