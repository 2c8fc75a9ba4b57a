// Written by scripts/protocol.py. Do not edit.
export {};

export interface Working {
  stage: string | null;
  done: number;
}

declare module "./index.ts" {
  interface Commands {
    "work.cancel": { arguments: Record<string, never>; result: null };
  }
  interface Events {
    "work.Working": Working;
  }
}
