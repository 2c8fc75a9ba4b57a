/** The workspace's notebooks, and the files that their cells can open. */
import { flag, having, instanceOf, listOf, number, oneOf, orNull, text } from "../shapes.ts";
import { Shelf, type Entry } from "./shelf.ts";

export const OUTPUT_KINDS = ["stdout", "stderr", "result", "error", "markdown", "figure", "bar", "image"] as const;

export interface Output {
  kind: (typeof OUTPUT_KINDS)[number];
  /** JSON for an error, a figure or a bar, and a data: URL for an image. */
  text: string;
  /** As an .ipynb had it. It is written back, and never shown. */
  original?: unknown;
}

export interface Cell {
  id: string;
  type: "code" | "markdown" | "raw";
  source: string;
  outputs: Output[];
  /** Its place among the cells that were run. */
  count: number | null;
  metadata?: unknown;
  attachments?: unknown;
}

export interface Content {
  cells: Cell[];
  metadata?: unknown;
}

export interface Notebook extends Entry {
  name: string;
  /** Whether it came from a file, a link or a class, and none of it has been run here. */
  foreign: boolean;
  /** What it is a copy of: one of the course by its name, or a class's file by its id. */
  origin: string | null;
}

const isCell = having({
  id: text,
  type: oneOf("code", "markdown", "raw"),
  source: text,
  outputs: listOf(having({ kind: oneOf(...OUTPUT_KINDS), text })),
  count: orNull(number),
});

export const notebooks = new Shelf<Notebook, Content>(
  "notebooks",
  { name: text, foreign: flag, origin: orNull(text) },
  having({ cells: listOf(isCell) }),
);

/** Its id is its name. */
export interface KeptFile extends Entry {
  bytes: number;
}

export const keptFiles = new Shelf<KeptFile, Uint8Array<ArrayBuffer>>(
  "files",
  { bytes: number },
  instanceOf(Uint8Array),
);
