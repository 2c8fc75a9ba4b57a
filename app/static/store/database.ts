/** IndexedDB, as the workspace, downloaded models and hand-ins all use it. */
import { openDB, type IDBPDatabase, type StoreNames } from "idb";
import type { Check } from "./shapes.ts";

export const newId = () => crypto.getRandomValues(new Uint32Array(3)).join("-"); // randomUUID needs a secure origin

/** Gives a function that runs each job after those that it was given before. */
export function inOrder() {
  let last: Promise<unknown> = Promise.resolve();
  return <T>(job: () => Promise<T>): Promise<T> => {
    const mine = last.then(job);
    last = mine.catch(() => {});
    return mine;
  };
}

/** A connection for each job, so that none is found closed later and none holds up another tab. */
export async function withDatabase<Schema, T>(
  name: string,
  stores: readonly StoreNames<Schema>[],
  job: (database: IDBPDatabase<Schema>) => Promise<T>,
): Promise<T> {
  const database = await openDB<Schema>(name, 1, {
    upgrade: (fresh) => stores.forEach((store) => fresh.createObjectStore(store)),
  });
  try {
    return await job(database);
  } finally {
    database.close();
  }
}

/** A store's sound records, and the keys of those that are damaged or from a later release. */
export async function readAll<Schema, Store extends StoreNames<Schema>>(
  database: IDBPDatabase<Schema>,
  store: Store,
  sound: Check,
) {
  const reading = database.transaction(store).objectStore(store);
  const [keys, all] = await Promise.all([reading.getAllKeys(), reading.getAll()]);
  return { records: all.filter(sound), unreadable: keys.filter((_, n) => !sound(all[n])) };
}

export type Trouble = "full" | "newer" | "refused";

/** Why a job failed. A database that a later release has upgraded cannot be opened. */
export function troubleOf(error: unknown): Trouble {
  const name = (error as Error | null)?.name;
  return name === "QuotaExceededError" ? "full" : name === "VersionError" ? "newer" : "refused";
}
