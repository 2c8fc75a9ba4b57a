// Written by scripts/protocol.py from chalklm/commands/device.py. Do not edit.
export {};

export interface Device {
  name: string;
  description: string;
}

declare module "./index.ts" {
  interface Commands {
    "device.open": { arguments: { name?: string }; result: Device };
  }
}
