// Written by scripts/protocol.py. Do not edit.
export {};

export interface Scored {
  step: number;
  right: number;
  total: number;
  missed: Array<string>;
}

declare module "./index.ts" {
  interface Events {
    "tasks.Scored": Scored;
  }
}
