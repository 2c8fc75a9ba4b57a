// Written by scripts/protocol.py. Do not edit.
export {};

export interface Address {
  name: string;
  url: string;
  repository: string | null;
  revision: string;
}

export interface Caution {
  text: string;
}

export interface Files {
  name: string;
  files: Record<string, Blob>;
}

export interface Loading {
  done: number;
}

export interface Unasked {
  code: string;
}

declare module "./index.ts" {
  interface Commands {
    "library.locate": { arguments: { text: string }; result: Address };
    "library.wanted": { arguments: { name: string; config: Blob }; result: Array<Array<Array<string>>> };
    "library.open": { arguments: { sources: Array<Files>; run_code?: boolean }; result: Address | Unasked | null };
  }
  interface Events {
    "library.Loading": Loading;
    "library.Caution": Caution;
  }
}
