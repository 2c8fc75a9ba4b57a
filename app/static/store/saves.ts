/** Autosaved models, in IndexedDB. A model's entry, its checkpoint and its text change together or not at all. */
import { signal } from "@preact/signals";
import type { DBSchema, IDBPDatabase } from "idb";
import type { Message } from "../protocol/conversations.generated.ts";
import type { ReadOptions } from "../protocol/data.generated.ts";
import { t } from "../strings/recovery.ts";
import { areConversations } from "./conversations.ts";
import { newId, readAll, troubleOf, withDatabase } from "./database.ts";
import { Problem } from "./notices.ts";
import { either, flag, having, instanceOf, listOf, number, oneOf, orNull, text } from "./shapes.ts";

export const VERSION = 1;
const STORES = ["entries", "checkpoints", "texts"] as const;
const MOST_OF_A_TAB = 3;
const MOST = 12;

export interface Entry {
  version: number;
  id: string;
  /** The page that wrote it last. */
  writer: string;
  time: number;
  name: string;
  step: number;
  bytes: number;
  running: boolean;
  /** Whether the model runs edited code. */
  edited: boolean;
}

/** What the model learns from: a listed dataset or the user's files, and any conversations in the editor. */
export interface Text {
  source: string | { name: string; content: Uint8Array<ArrayBuffer> }[];
  options: ReadOptions;
  conversations: Message[][] | null;
}

export interface Save {
  entry: Entry;
  checkpoint: Uint8Array<ArrayBuffer>;
  text: Text | null;
}

interface Schema extends DBSchema {
  entries: { key: string; value: Entry };
  checkpoints: { key: string; value: Save["checkpoint"] };
  texts: { key: string; value: Save["text"] };
}

const isEntry = having({ version: oneOf(VERSION), id: text, time: number, name: text, step: number, bytes: number });
const isSave = having({ entry: isEntry, checkpoint: instanceOf(Uint8Array) });
const isText = having({
  source: either(text, listOf(having({ name: text, content: instanceOf(Uint8Array) }))),
  options: having({ encoding: orNull(text), column: orNull(text), header: orNull(flag), lines: orNull(flag) }),
  conversations: orNull(areConversations),
});

/** Newest first, as last read. */
export const entries = signal<Entry[]>([]);
/** The ids of those that are damaged or from a later release. Only the user deletes them. */
export const unreadableSaves = signal<string[]>([]);

const withSaves = <T>(job: (database: IDBPDatabase<Schema>) => Promise<T>) =>
  withDatabase("chalklm-saves", STORES, job);

export async function listSaves(): Promise<Entry[]> {
  const { records, unreadable } = await withSaves((database) => readAll(database, "entries", isEntry));
  unreadableSaves.value = unreadable;
  return (entries.value = records.sort((a, b) => b.time - a.time));
}

/** A model whose text is damaged comes without it. */
export async function readSave(id: string): Promise<Save> {
  const [entry, checkpoint, learnt] = await withSaves((database) => {
    const reading = database.transaction(STORES);
    return Promise.all(STORES.map((name) => reading.objectStore(name).get(id)));
  }).catch((error) => {
    throw new Problem(t(troubleOf(error) === "newer" ? "damaged" : "gone"));
  });
  const save = { entry, checkpoint, text: isText(learnt) ? learnt : null };
  if (!isSave(save)) throw new Problem(t(entry ? "damaged" : "gone"));
  return save as Save;
}

/**
 * Replaces `before`, the save that this page last wrote or took up, and gives what it stored. If another page has
 * written there since, this one moves to a place of its own.
 */
export async function writeSave(save: Save, before: Save | null): Promise<Save> {
  const stored = await withSaves(async (database) => {
    const writing = database.transaction(STORES, "readwrite");
    const write = async () => {
      const there = before && (await writing.objectStore("entries").get(before.entry.id));
      const ours = there && there.writer === before.entry.writer && there.time === before.entry.time;
      const entry = { ...save.entry, id: ours ? there.id : newId() };
      await writing.objectStore("entries").put(entry, entry.id);
      await writing.objectStore("checkpoints").put(save.checkpoint, entry.id);
      if (!ours || save.text !== before.text) await writing.objectStore("texts").put(save.text, entry.id);
      return { ...save, entry };
    };
    return (await Promise.all([write(), writing.done]))[0];
  });
  const all = await listSaves();
  const surplus = all.filter(({ writer }) => writer === save.entry.writer).slice(MOST_OF_A_TAB);
  for (const { id } of [...surplus, ...all.filter((entry) => !surplus.includes(entry)).slice(MOST)]) {
    await deleteSave(id);
  }
  return stored;
}

export async function deleteSave(id: string): Promise<void> {
  await withSaves((database) => {
    const deleting = database.transaction(STORES, "readwrite");
    return Promise.all([...STORES.map((name) => deleting.objectStore(name).delete(id)), deleting.done]);
  });
  await listSaves();
}
