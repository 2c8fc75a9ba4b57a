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

export interface Wanted {
  files: Array<string>;
  heads: Array<string>;
  weights: Array<string> | null;
  memory: number;
  room: number;
}

declare module "./index.ts" {
  interface Commands {
    "library.locate": { arguments: { text: string }; result: Address };
    "library.wanted": { arguments: { name: string; files: Record<string, Blob>; sizes: Record<string, number>; absent: Array<string>; bits?: 8 | 16 | 32 | null }; result: Wanted };
    "library.open": { arguments: { sources: Array<Files>; run_code?: boolean; bits?: 8 | 16 | 32 | null; changes?: Blob | null }; result: Address | Unasked | null };
    "library.save": { arguments: Record<string, never>; result: Uint8Array<ArrayBuffer> };
  }
  interface Events {
    "library.Loading": Loading;
    "library.Caution": Caution;
  }
}
