/** A JSON text in which `{"$blob": n}` stands for `blobs[n]`. */
export interface Packet {
  json: string;
  blobs: (ArrayBufferView | Blob)[];
}

export interface Start {
  /** The Python module whose `start(host)` gives the function that receives packets. */
  entry: string;
  /** Files to put on Python's path before that module is imported. */
  files: Record<string, string | Uint8Array>;
}

export type ToWorker =
  | ({ kind: "start" } & Start)
  | { kind: "asset"; name: string; content: ArrayBuffer | null }
  | ({ kind: "packet" } & Packet);

export type FromWorker =
  | { kind: "ready" }
  | { kind: "pulse"; port: MessagePort }
  | { kind: "asset"; name: string }
  | { kind: "crash"; message: string }
  | ({ kind: "packet" } & Packet);
