// Written by scripts/protocol.py. Do not edit.
import type { Files } from "./library.generated.ts";
import type { Tuning } from "./shared.generated.ts";
export {};

declare module "./index.ts" {
  interface Commands {
    "adapters.create": { arguments: { tuning: Tuning }; result: null };
    "adapters.rename": { arguments: { name: string; new_name: string }; result: null };
    "adapters.delete": { arguments: { name: string }; result: null };
    "adapters.attach": { arguments: { name: string | null }; result: null };
    "adapters.merge": { arguments: { name: string }; result: null };
    "adapters.save": { arguments: { name: string }; result: Uint8Array<ArrayBuffer> };
    "adapters.open": { arguments: { name: string; content: Uint8Array<ArrayBuffer> }; result: string };
    "adapters.open_folder": { arguments: { source: Files }; result: string };
  }
}
