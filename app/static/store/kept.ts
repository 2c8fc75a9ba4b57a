/** The runs that this browser keeps, in IndexedDB. Where that is refused, they last until the page is closed. */
import { signal } from "@preact/signals";
import type { DBSchema, IDBPDatabase } from "idb";
import type { RunRecord } from "../protocol/runs.generated.ts";
import { withDatabase } from "./database.ts";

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

/** Newest first. */
export const runs = signal<Run[]>([]);
export const unstored = signal(false);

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
    const stored = (await database.getAll("runs")).filter(({ version }) => version === VERSION);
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
  void store((database) => database.delete("runs", id));
}

/** A run with a name of its own stays until it is deleted. */
export function makeRoom(): void {
  const unnamed = runs.peek().filter(({ name }) => !name.trim());
  for (const { id } of unnamed.slice(MOST_UNNAMED - 1)) forget(id);
}
