// Written by scripts/protocol.py. Do not edit.
export {};

export interface ColumnWanted {
  columns: Array<string>;
}

export interface DataSummary {
  name: string;
  documents: number;
  characters: number;
  first_documents: Array<Array<Passage>>;
  files: number;
  sources: Array<Source>;
  left_out: Array<LeftOut>;
  task: string | null;
  private: boolean;
}

export interface File {
  name: string;
  content: Uint8Array<ArrayBuffer>;
}

export interface LeftOut {
  file: string;
  why: string;
  count: number;
  examples: Array<string>;
}

export interface Passage {
  role: string | null;
  text: string;
}

export interface ReadOptions {
  encoding: string | null;
  column: string | null;
  header: boolean | null;
  lines: boolean | null;
  plain: boolean | null;
  assistant: string | null;
  cut_licence: boolean | null;
}

export interface Source {
  name: string;
  format: string;
  documents: number;
  encoding: string | null;
  column: string | null;
  columns: Array<string>;
  header: boolean | null;
  lines: boolean | null;
  plain: boolean | null;
  speakers: Array<string>;
  cut_licence: boolean | null;
  notes: Array<string>;
}

declare module "./index.ts" {
  interface Commands {
    "data.load": { arguments: { files: Array<File>; options?: ReadOptions | null }; result: DataSummary };
    "data.load_task": { arguments: { name: string }; result: DataSummary };
  }
  interface Events {
    "data.ColumnWanted": ColumnWanted;
  }
}
