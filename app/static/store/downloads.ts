/** Downloads models. Folders of loose files, which are the large ones, are kept in the browser for next time. */
import { signal } from "@preact/signals";
import { openDB } from "idb";
import type { Address } from "../protocol/library.generated.ts";
import { formatBytes } from "../strings/catalogue.ts";
import { t } from "../strings/models.ts";
import { notify, Problem } from "./notices.ts";
import { callClean } from "./python.ts";

const MAX_BYTES = 2 ** 31;
const PATIENCE_MS = 30_000;

export interface Downloaded {
  address: Address;
  files: Record<string, Blob>;
}

export interface Watcher {
  signal: AbortSignal;
  /** `total` is 0 if the server does not say. */
  onProgress(received: number, total: number): void;
}

const database = () =>
  openDB<{ models: { key: string; value: Downloaded } }>("chalklm-downloads", 1, {
    upgrade: (created) => created.createObjectStore("models", { keyPath: "address.url" }),
  });

async function storedModels(): Promise<Downloaded[]> {
  try {
    return await (await database()).getAll("models");
  } catch {
    return []; // storage is switched off
  }
}

export const kept = signal<Downloaded[]>([]);
const listed = storedModels().then((found) => (kept.value = found));

export async function keep(model: Downloaded): Promise<void> {
  if (!model.address.url.endsWith("/") || kept.value.includes(model)) return;
  try {
    await (await database()).put("models", model);
  } catch {
    notify({ kind: "warning", text: t("notKept", { name: model.address.name }) });
  }
  kept.value = await storedModels();
}

export async function forget({ address }: Downloaded): Promise<void> {
  await (await database()).delete("models", address.url);
  kept.value = await storedModels();
}

/** Null if there is no such file. */
async function fetchBlob(url: string, { signal, onProgress }: Watcher): Promise<Blob | null> {
  const stopper = new AbortController();
  const refuse = (text: string) => stopper.abort(new Problem(text));
  const wait = () => setTimeout(() => refuse(t("stalled", { url })), PATIENCE_MS);
  const cancel = () => stopper.abort(signal.reason);
  signal.throwIfAborted();
  signal.addEventListener("abort", cancel);
  let timer = wait();
  try {
    const response = await fetch(url, { signal: stopper.signal, referrerPolicy: "no-referrer" });
    if (response.status === 404 || response.status === 401) return null; // Hugging Face's answer for no repository
    if (!response.ok || !response.body) throw new Problem(t("refused", { url, status: String(response.status) }));
    const total = Number(response.headers.get("Content-Length"));
    let received = 0;
    const advance = (bytes: number) => {
      clearTimeout(timer);
      timer = wait();
      onProgress((received += bytes), total);
      if (Math.max(received, total) > MAX_BYTES) refuse(t("tooLarge", { url, limit: formatBytes(MAX_BYTES) }));
    };
    advance(0);
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, output) {
        advance(chunk.length);
        output.enqueue(chunk);
      },
    });
    return await new Response(response.body.pipeThrough(counter)).blob();
  } catch (error) {
    stopper.signal.throwIfAborted();
    throw error instanceof Problem ? error : new Problem(t("failed", { url }));
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", cancel);
  }
}

/** The first of these lists of files that is all there. */
async function fetchAny(url: string, choices: string[][], watcher: Watcher): Promise<Record<string, Blob>> {
  for (const names of choices) {
    const files: Record<string, Blob> = {};
    for (const name of names) {
      const blob = await fetchBlob(url + name, watcher);
      if (blob) files[name] = blob;
    }
    if (names.every((name) => name in files)) return files;
  }
  throw new Problem(t("absent", { url: url + choices[0][0] }));
}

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
