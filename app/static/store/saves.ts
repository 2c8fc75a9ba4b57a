/** Autosaved models, in IndexedDB. A model's entry, its checkpoint and its text change together or not at all. */
import { signal } from "@preact/signals";
import type { DBSchema, IDBPDatabase } from "idb";
import type { Message } from "../protocol/conversations.generated.ts";
import type { ReadOptions } from "../protocol/data.generated.ts";
import { newId, withDatabase } from "./database.ts";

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
}

/** What the model learns from: a listed dataset or the user's files, and any conversations in the editor. */
export interface Text {
  source: string | { name: string; content: ArrayBuffer }[];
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

/** Newest first, as last read. */
export const entries = signal<Entry[]>([]);

const withSaves = <T>(job: (database: IDBPDatabase<Schema>) => Promise<T>) =>
  withDatabase("chalklm-saves", STORES, job);

export async function listSaves(): Promise<Entry[]> {
  const all = await withSaves((database) => database.getAll("entries"));
  return (entries.value = all.filter(({ version }) => version === VERSION).sort((a, b) => b.time - a.time));
}

export function readSave(id: string): Promise<Save | null> {
  return withSaves(async (database) => {
    const reading = database.transaction(STORES);
    const [entry, checkpoint, text] = await Promise.all(STORES.map((name) => reading.objectStore(name).get(id)));
    return (entry as Entry | undefined)?.version === VERSION ? ({ entry, checkpoint, text } as Save) : null;
  });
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
