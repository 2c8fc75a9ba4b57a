// Written by scripts/protocol.py. Do not edit.
import type { Choices } from "./model.generated.ts";
export {};

declare module "./index.ts" {
  interface Commands {
    "ahead.prepare": { arguments: { choices: Choices }; result: null };
  }
}
