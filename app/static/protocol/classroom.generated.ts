// Written by scripts/protocol.py. Do not edit.
export {};

export interface HandInFile {
  record: Record<string, unknown> | null;
  model: Uint8Array<ArrayBuffer> | null;
  facts: Record<string, unknown> | null;
}

export interface LessonFile {
  record: Record<string, unknown>;
  files: Record<string, Uint8Array<ArrayBuffer>>;
}

declare module "./index.ts" {
  interface Commands {
    "classroom.pack_lesson": { arguments: { record: Record<string, unknown>; files: Record<string, Uint8Array<ArrayBuffer>> }; result: Uint8Array<ArrayBuffer> };
    "classroom.read_lesson": { arguments: { name: string; file: Blob }; result: LessonFile };
    "classroom.pack_hand_in": { arguments: { record: Record<string, unknown>; model: Uint8Array<ArrayBuffer> | null }; result: Uint8Array<ArrayBuffer> };
    "classroom.read_hand_in": { arguments: { name: string; file: Blob }; result: HandInFile };
    "classroom.results": { arguments: { seats: Array<Record<string, unknown>>; hand_ins: Array<Record<string, unknown>> }; result: Uint8Array<ArrayBuffer> };
    "classroom.qr_code": { arguments: { link: string }; result: string };
  }
}
