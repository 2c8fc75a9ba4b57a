/**
 * Downloads models. Folders of loose files, which are the large ones, are kept in the browser for next time. So is any
 * large model from elsewhere, since My models holds only what has changed in those.
 */
import { signal } from "@preact/signals";
import type { DBSchema, IDBPDatabase } from "idb";
import type { Address } from "../protocol/library.generated.ts";
import { t } from "../strings/models.ts";
import { deviceReady } from "./device.ts";
import { readAll, withDatabase } from "./database.ts";
import { fetchFile, fetchHead, type Watcher } from "./fetching.ts";
import { notify, Problem } from "./notices.ts";
import type { Showing } from "./opening.ts";
import { dropParts } from "./parts.ts";
import { callClean } from "./python.ts";
import { having, instanceOf, oneOf, recordOf } from "./shapes.ts";
import { isAddress, type Bits } from "./workspace/records.ts";

const VERSION = 1;
const [MAX_SMALL_BYTES, MAX_ZIP_BYTES, MAX_WEIGHTS_BYTES] = [2 ** 25, 2 ** 31, 2 ** 32];
const HEAD_BYTES = 2 ** 20;
const LOCAL = "local:";

export interface Downloaded {
  address: Address;
  files: Record<string, Blob>;
}

interface Schema extends DBSchema {
  models: { key: string; value: Downloaded & { version: number } };
}

const isKept = having({
  version: oneOf(VERSION),
  address: isAddress,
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

export const isLocal = ({ url }: Address) => url.startsWith(LOCAL);
const isFolder = ({ url }: Address) => url.endsWith("/");

/** Where a large model is kept: under its own address if that is a folder's, and else by a checksum of its weights. */
export const placeFor = (name: string, checksum: string, from?: Address): Address =>
  from && isFolder(from) ? from : { name, url: `${LOCAL}${checksum}/`, repository: null, revision: "" };

export async function keep(model: Downloaded): Promise<void> {
  const { url, name } = model.address;
  await listed;
  if (isFolder(model.address) && !kept.value.some(({ address }) => address.url === url)) {
    // A folder from this computer may hold the weights in other formats too.
    const all = Object.entries(model.files);
    const files = Object.fromEntries(all.filter(([name]) => !all[1] || /\.(json|jinja|txt|safetensors)$/.test(name)));
    const text = t(isLocal(model.address) ? "localNotKept" : "notKept", { name });
    await store((database) => database.put("models", { ...model, files, version: VERSION }, url)).catch(() =>
      notify({ kind: "warning", text }),
    );
  }
  await dropParts(url);
}

export const forget = (url: string) => store((database) => database.delete("models", url));

/** Of a folder, Python says what to fetch, a few small files at a time, and refuses what it could not open. */
export async function download(address: Address, bits: Bits, { signal, show }: Showing): Promise<Downloaded> {
  const { url, name } = address;
  const quietly = { signal, onProgress() {} };
  async function needed(file: string, limit: number, onProgress: Watcher["onProgress"] = () => {}) {
    const blob = await fetchFile(url + file, limit, { signal, onProgress });
    if (!blob) throw new Problem(t("absent", { url: url + file }));
    return blob;
  }
  const report = (received: number, total: number, fit?: { memory: number; room: number }) =>
    show({ received, total, fit, done: total ? received / total : undefined });

  await listed;
  const known = kept.value.find((model) => model.address.url === url);
  if (known) return known;
  if (isLocal(address)) throw new Problem(t("baseGone", { name }));
  report(0, 0);
  if (!isFolder(address)) return { address, files: { "": await needed("", MAX_ZIP_BYTES, report) } };

  const files: Downloaded["files"] = { "config.json": await needed("config.json", MAX_SMALL_BYTES) };
  const [sizes, absent] = [{} as Record<string, number>, [] as string[]];
  await deviceReady().catch(() => {}); // without one, a model is held to the limit of any device
  for (;;) {
    const step = await callClean("library.wanted", { name, files, sizes, absent, bits }, signal);
    if (step.weights) {
      const all = Object.values(sizes).reduce((sum, size) => sum + size, 0);
      const fit = step.room ? step : undefined;
      let before = 0;
      for (const file of step.weights) {
        files[file] = await needed(file, MAX_WEIGHTS_BYTES, (now, total) =>
          report(before + now, all || (total && before + total), fit),
        );
        before += files[file].size;
      }
      return { address, files };
    }
    const fetchOne = async (file: string) => {
      const found = step.heads.includes(file)
        ? await fetchHead(url + file, HEAD_BYTES, signal)
        : { blob: await fetchFile(url + file, MAX_SMALL_BYTES, quietly), size: null };
      if (!found?.blob) return absent.push(file);
      files[file] = found.blob;
      if (found.size !== null) sizes[file] = found.size;
    };
    await Promise.all([...step.files, ...step.heads].map(fetchOne));
  }
}
