/** Fetches a model's files from the web, with progress, and within limits of size and silence. */
import { formatBytes } from "../strings/catalogue.ts";
import { t } from "../strings/models.ts";
import { Problem } from "./notices.ts";

const MAX_BYTES = 2 ** 31;
const PATIENCE_MS = 30_000;

export interface Watcher {
  signal: AbortSignal;
  /** `total` is 0 if the server does not say. */
  onProgress(received: number, total: number): void;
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
export async function fetchAny(url: string, choices: string[][], watcher: Watcher): Promise<Record<string, Blob>> {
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
