/** The parts of large downloads that are not finished, kept so that they can go on after a break or a reload. */
import type { DBSchema, IDBPDatabase } from "idb";
import { withDatabase } from "./database.ts";

const KEPT_MS = 7 * 24 * 3600 * 1000;

export interface Parts {
  /** Tells one version of the file from another. */
  version: string;
  blobs: Blob[];
}

interface Schema extends DBSchema {
  parts: { key: [url: string, start: number]; value: { version: string; start: number; blob: Blob; time: number } };
}

const store = <T>(job: (database: IDBPDatabase<Schema>) => Promise<T>) =>
  withDatabase<Schema, T>("chalklm-parts", ["parts"], job);

/** As far as they follow on from one another: two tabs may have cut the file in different places. */
export async function partsOf(url: string): Promise<Parts> {
  const stored = await store((database) => database.getAll("parts", IDBKeyRange.bound([url], [url, []]))).catch(
    () => [],
  );
  const parts: Parts = { version: stored[0]?.version, blobs: [] };
  let end = 0;
  for (const { version, start, blob } of stored) {
    if (version !== parts.version || start !== end) continue;
    parts.blobs.push(blob);
    end += blob.size;
  }
  return parts;
}

/** Gives the part as the browser has it on disk, or as it came if there is no room. */
export function keepPart(url: string, { version, blobs }: Parts, blob: Blob): Promise<Blob> {
  const start = blobs.reduce((sum, { size }) => sum + size, 0);
  return store(async (database) => {
    await database.put("parts", { version, start, blob, time: Date.now() }, [url, start]);
    return (await database.get("parts", [url, start]))!.blob;
  }).catch(() => blob);
}

/** Those of every file under this address, and any that were given up long ago. */
export async function dropParts(url: string): Promise<void> {
  await store(async (database) => {
    for (let at = await database.transaction("parts", "readwrite").store.openCursor(); at; at = await at.continue()) {
      if (at.key[0].startsWith(url) || Date.now() - at.value.time > KEPT_MS) await at.delete();
    }
  }).catch(() => {});
}
