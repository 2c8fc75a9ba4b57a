/** The workspace's records: the user's own texts, their models, the curves of their runs, and their talk. */
import type { Message } from "../../protocol/conversations.generated.ts";
import type { File as Loaded, ReadOptions } from "../../protocol/data.generated.ts";
import type { Address } from "../../protocol/library.generated.ts";
import type { Prompt, Reply } from "../../protocol/talk.generated.ts";
import type { Sampling } from "../../protocol/shared.generated.ts";
import type { RunRecord } from "../../protocol/workspace.generated.ts";
import { newId } from "../database.ts";
import type { Turn } from "../link.ts";
import { either, flag, having, instanceOf, listOf, number, oneOf, orNull, recordOf, text } from "../shapes.ts";
import { Shelf, type Entry } from "./shelf.ts";

export const LONGEST_NAME = 80;

/** Files that were chosen together, or a pasted text. Its content never changes. */
export interface OwnText extends Entry {
  name: string;
  bytes: number;
  /** How it was last read. */
  options?: ReadOptions;
}

/** A listed dataset, by name, or one of the user's own. */
export type Source = string | OwnText;

/** A text, and how it is read. */
export interface Text {
  source: Source;
  options: ReadOptions;
}

const OWN_TEXT = { id: text, name: text, bytes: number };
export const isText = having({
  source: either(text, having(OWN_TEXT)),
  options: having({ encoding: orNull(text), column: orNull(text), header: orNull(flag), lines: orNull(flag) }),
});
export const areConversations = listOf(listOf(having({ role: oneOf("user", "assistant", "system"), content: text })));
export const areFiles = listOf(having({ name: text, content: instanceOf(Uint8Array) }));
export const areTurns = listOf(listOf(number));

export const texts = new Shelf<OwnText, Loaded[]>("texts", OWN_TEXT, areFiles);

const sameFile = (a: Loaded, b?: Loaded) =>
  a.name === b?.name && a.content.length === b.content.length && a.content.every((byte, i) => byte === b.content[i]);

/** The same files are kept only once. */
export async function keepText(files: Loaded[]): Promise<OwnText> {
  const name = files.map((file) => file.name).join(", ");
  const bytes = files.reduce((sum, { content }) => sum + content.length, 0);
  await texts.ready;
  for (const other of texts.entries.peek().filter((other) => other.bytes === bytes)) {
    const theirs = await texts.content(other.id);
    if (files.every((file, n) => sameFile(file, theirs?.[n]))) return other;
  }
  const entry = { id: newId(), time: Date.now(), name: unusedName(name.slice(0, LONGEST_NAME), texts), bytes };
  return (await texts.put(entry, files))!;
}

/** What the page knows of a model beside its checkpoint. */
export interface Story {
  name: string;
  origin: "trained" | "tuned" | "opened";
  /** The name of the model or file that it came from. */
  from: string;
  /** The id of the model that it was fine-tuned from. */
  parent: string | null;
  /** What its run learns from: a text, or conversations as they stood in the editor. A file tells of neither. */
  text: Text | null;
  conversations: Message[][] | null;
  /** Where its schedule was made longer or shorter. Null unless these and its first settings repeat the run. */
  turns: Turn[] | null;
}

/** In how many bits a model's matrices are kept. Null is as its files have them. */
export type Bits = 8 | null;

/** A large model's own files, among the downloads. */
export interface Base {
  address: Address;
  bits: Bits;
}

export const isAddress = having({ name: text, url: text, repository: orNull(text), revision: text });

export interface Model extends Entry, Story {
  step: number;
  bytes: number;
  /** The name of its text, as its checkpoint has it. */
  source: string;
  /** Whether it runs edited code. */
  edited: boolean;
  /** Whether it has learnt from other people's messages. */
  private?: boolean;
  /** If it has one, its checkpoint holds only what differs from that. */
  base?: Base;
  checksum: string;
  /** The name inside the checkpoint, which a renaming leaves behind. */
  savedAs: string;
}

export const models = new Shelf<Model, Uint8Array<ArrayBuffer>>(
  "models",
  {
    ...{ name: text, origin: oneOf("trained", "tuned", "opened"), from: text, parent: orNull(text) },
    ...{ text: orNull(isText), conversations: orNull(areConversations), turns: orNull(areTurns) },
    ...{ step: number, bytes: number, source: text, edited: flag, checksum: text, savedAs: text },
  },
  instanceOf(Uint8Array),
);

/** It has the id of its model, and may outlive it. */
export interface Run extends Entry, RunRecord {
  /** It is called "Run 3" until it is given a name. */
  number: number;
  name: string;
}

export const RUN = {
  number,
  name: text,
  facts: recordOf(orNull(either(text, number, flag, listOf(text)))),
  loss: orNull(number),
  losses: instanceOf(Float32Array),
  seconds: instanceOf(Float32Array),
  validation: listOf(listOf(orNull(number))),
};

export const runs = new Shelf<Run>("runs", RUN);

/** Something that a model was asked in Talk, and what it wrote. */
export interface Said extends Entry {
  /** Its id, and the adapter that it wore. */
  model: string;
  adapter: string | null;
  chat: boolean;
  asked: string;
  sampling: Sampling;
  /** The model's own answer, then the one from before fine-tuning if they were compared. */
  answers: { prompt: Prompt; reply: Reply }[];
}

export const said = new Shelf<Said>("said", {
  ...{ model: text, adapter: orNull(text), chat: flag, asked: text, sampling: having({}) },
  answers: listOf(having({ prompt: having({}), reply: having({ text, ids: listOf(number) }) })),
});

/** "poem", or else "poem 2". */
export function unusedName(wanted: string, shelf: { entries: { peek(): { name: string }[] } }): string {
  const taken = new Set(shelf.entries.peek().map(({ name }) => name));
  let name = wanted;
  for (let n = 2; taken.has(name); n++) name = `${wanted} ${n}`;
  return name;
}
