// Written by scripts/protocol.py. Do not edit.
export {};

export interface StandIn {
  typed: string;
  read: string;
}

declare module "./index.ts" {
  interface Commands {
    "prompts.stand_ins": { arguments: { text: string }; result: Array<StandIn> };
  }
}
