// Written by scripts/protocol.py from chalklm/commands/data.py. Do not edit.
export {};

export interface File {
  name: string;
  content: Uint8Array<ArrayBuffer>;
}

export interface DataSummary {
  name: string;
  documents: number;
  characters: number;
  excerpt: string;
}

declare module "./index.ts" {
  interface Commands {
    "data.load": { arguments: { files: Array<File> }; result: DataSummary };
  }
}
