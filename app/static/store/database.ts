/** IndexedDB, as autosaved models and kept runs both use it. */
import { openDB, type IDBPDatabase, type StoreNames } from "idb";

export const newId = () => crypto.getRandomValues(new Uint32Array(3)).join("-"); // randomUUID needs a secure origin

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
