/** The runs that this browser keeps, in IndexedDB. Where that is refused, they last until the page is closed. */
import { signal } from "@preact/signals";
import type { DBSchema, IDBPDatabase } from "idb";
import type { RunRecord } from "../protocol/runs.generated.ts";
import { readAll, withDatabase } from "./database.ts";
import { either, flag, having, instanceOf, listOf, number, oneOf, orNull, recordOf, text } from "./shapes.ts";

export const VERSION = 1;
export const LONGEST_NAME = 80;
const MOST_UNNAMED = 50;

export interface Run extends RunRecord {
  version: number;
  id: string;
  began: number;
  /** It is called "Run 3" until it is given a name. */
  number: number;
  name: string;
}

interface Schema extends DBSchema {
  runs: { key: string; value: Run };
}

export const isRun = having({
  version: oneOf(VERSION),
  id: text,
  began: number,
  number,
  name: text,
  facts: recordOf(orNull(either(text, number, flag, listOf(text)))),
  losses: instanceOf(Float32Array),
  seconds: instanceOf(Float32Array),
  validation: listOf(listOf(orNull(number))),
});

/** Newest first. */
export const runs = signal<Run[]>([]);
export const unstored = signal(false);
/** The ids of those that are damaged or from a later release. Only the user deletes them. */
export const unreadableRuns = signal<string[]>([]);

const newestFirst = (all: Run[]) => all.sort((a, b) => b.began - a.began);
let queue: Promise<unknown> = Promise.resolve();

/** Jobs take turns, so that an older copy of a run never lands on a newer one. */
function store(job: (database: IDBPDatabase<Schema>) => Promise<unknown>): Promise<unknown> {
  return (queue = queue.then(() => withDatabase("chalklm-runs", ["runs"], job)).catch(() => (unstored.value = true)));
}

/** Takes in what earlier visits and other tabs have stored. */
export function loadRuns(): Promise<unknown> {
  const before = new Set(runs.peek());
  return store(async (database) => {
    const { records: stored, unreadable } = await readAll(database, "runs", isRun);
    unreadableRuns.value = unreadable;
    const ours = runs.peek().filter((run) => unstored.peek() || !before.has(run));
    runs.value = newestFirst([...ours, ...stored.filter(({ id }) => !ours.some((run) => run.id === id))]);
  });
}

export function keep(run: Run): void {
  runs.value = newestFirst([run, ...runs.peek().filter(({ id }) => id !== run.id)]);
  void store((database) => database.put("runs", run, run.id));
}

export function forget(id: string): void {
  runs.value = runs.peek().filter((run) => run.id !== id);
  unreadableRuns.value = unreadableRuns.peek().filter((other) => other !== id);
  void store((database) => database.delete("runs", id));
}

/** A run with a name of its own stays until it is deleted. */
export function makeRoom(): void {
  const unnamed = runs.peek().filter(({ name }) => !name.trim());
  for (const { id } of unnamed.slice(MOST_UNNAMED - 1)) forget(id);
}
