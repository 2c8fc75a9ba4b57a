/** Downloads models. Folders of loose files, which are the large ones, are kept in the browser for next time. */
import { signal } from "@preact/signals";
import type { DBSchema, IDBPDatabase } from "idb";
import type { Address } from "../protocol/library.generated.ts";
import { t } from "../strings/models.ts";
import { readAll, withDatabase } from "./database.ts";
import { fetchAny, type Watcher } from "./fetching.ts";
import { notify } from "./notices.ts";
import { callClean } from "./python.ts";
import { having, instanceOf, oneOf, orNull, recordOf, text } from "./shapes.ts";

const VERSION = 1;

export interface Downloaded {
  address: Address;
  files: Record<string, Blob>;
}

interface Schema extends DBSchema {
  models: { key: string; value: Downloaded & { version: number } };
}

const isKept = having({
  version: oneOf(VERSION),
  address: having({ name: text, url: text, repository: orNull(text), revision: text }),
  files: recordOf(instanceOf(Blob)),
});

export const kept = signal<Downloaded[]>([]);
/** The addresses of those that are damaged or from a later release. Downloading one again replaces it. */
export const unreadableDownloads = signal<string[]>([]);

/** Does `job`, and reads the list again. */
function store(job?: (database: IDBPDatabase<Schema>) => Promise<unknown>): Promise<void> {
  return withDatabase<Schema, void>("chalklm-downloads", ["models"], async (database) => {
    await job?.(database);
    const { records, unreadable } = await readAll(database, "models", isKept);
    [kept.value, unreadableDownloads.value] = [records, unreadable];
  });
}

const listed = store().catch(() => {}); // refused storage holds nothing

export async function keep(model: Downloaded): Promise<void> {
  const { url, name } = model.address;
  if (!url.endsWith("/") || kept.value.includes(model)) return;
  await store((database) => database.put("models", { ...model, version: VERSION }, url)).catch(() =>
    notify({ kind: "warning", text: t("notKept", { name }) }),
  );
}

export const forget = (url: string) => store((database) => database.delete("models", url));

/** Of a folder, config.json comes first, so that a model which cannot be opened costs no large download. */
export async function download(address: Address, watcher: Watcher): Promise<Downloaded> {
  const { url, name } = address;
  if (!url.endsWith("/")) return { address, files: await fetchAny(url, [[""]], watcher) };
  await listed;
  const known = kept.value.find((model) => model.address.url === url);
  if (known) return known;
  const files = await fetchAny(url, [["config.json"]], watcher);
  for (const choices of await callClean("library.wanted", { name, config: files["config.json"] }, watcher.signal)) {
    Object.assign(files, await fetchAny(url, choices, watcher));
  }
  return { address, files };
}
