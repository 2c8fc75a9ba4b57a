/** Fetches a model's files from the web, with progress, within limits of size and silence, and from where it broke off. */
import { formatBytes } from "../strings/catalogue.ts";
import { t } from "../strings/models.ts";
import { Problem } from "./notices.ts";
import { keepPart, partsOf, type Parts } from "./parts.ts";

const PATIENCE_MS = 30_000;
const PART_BYTES = 8 << 20;

export interface Watcher {
  signal: AbortSignal;
  /** `total` is 0 if the server does not say. */
  onProgress(received: number, total: number): void;
}

/** The connection failed, so another try may do better. */
class Broken extends Problem {}

/** Gives what `read` makes of the response and its chunks, or null if there is no such file. */
async function fetching<T>(
  url: string,
  from: number | null,
  signal: AbortSignal,
  read: (response: Response, next: () => Promise<Uint8Array<ArrayBuffer> | undefined>) => Promise<T>,
): Promise<T | null> {
  const stopper = new AbortController();
  const cancel = () => stopper.abort(signal.reason);
  const patiently = <Result>(work: Promise<Result>) => {
    const timer = setTimeout(() => stopper.abort(new Broken(t("stalled", { url }))), PATIENCE_MS);
    return work.finally(() => clearTimeout(timer));
  };
  signal.throwIfAborted();
  signal.addEventListener("abort", cancel);
  try {
    // A range is never compressed, so its length is the file's. The browser need not cache what the page keeps.
    const ranged = from === null ? {} : ({ headers: { Range: `bytes=${from}-` }, cache: "no-store" } as const);
    const response = await patiently(fetch(url, { signal: stopper.signal, referrerPolicy: "no-referrer", ...ranged }));
    if (response.headers.get("X-Error-Code") === "GatedRepo") throw new Problem(t("gated", { url }));
    // Hugging Face says 401 for no repository, and some stores 403 for no file.
    const absent = [401, 404, ...(/\.zip|\/config\.json$/.test(url) ? [] : [403])];
    if (absent.includes(response.status)) return null;
    if (!response.ok || !response.body) throw new Problem(t("refused", { url, status: String(response.status) }));
    const reader = response.body.getReader();
    return await read(response, async () => (await patiently(reader.read())).value);
  } catch (error) {
    stopper.signal.throwIfAborted();
    throw error instanceof Problem ? error : new Broken(t("failed", { url }));
  } finally {
    stopper.abort();
    signal.removeEventListener("abort", cancel);
  }
}

const lengthOf = (response: Response) => Number(response.headers.get("Content-Length"));
const sizeOf = (parts: { size: number }[]) => parts.reduce((sum, { size }) => sum + size, 0);

/** A file's first `bytes` or a few more, and its size. That is null if this is all of it, and 0 if it is unknown. */
export function fetchHead(url: string, bytes: number, signal: AbortSignal) {
  return fetching(url, 0, signal, async (response, next) => {
    const chunks = [];
    for (let received = 0, chunk; (chunk = await next());) {
      chunks.push(chunk);
      if ((received += chunk.length) > bytes) return { blob: new Blob(chunks), size: lengthOf(response) };
    }
    return { blob: new Blob(chunks), size: null };
  });
}

/** Adds to `parts` until the file is whole. Gives false if they are of another version of it, and have been dropped. */
function fetchRest(url: string, parts: Parts, limit: number, { signal, onProgress }: Watcher) {
  const from = sizeOf(parts.blobs);
  return fetching(url, from || null, signal, async (response, next) => {
    let received = response.status === 206 ? from : 0;
    const total = lengthOf(response) && received + lengthOf(response);
    const version = `${total} ${response.headers.get("ETag") ?? response.headers.get("Last-Modified")}`;
    const goesOn = received > 0 && version === parts.version;
    if (!goesOn) Object.assign(parts, { version, blobs: [] });
    if (!goesOn && received) return false;
    let [chunks, stored] = [[] as Uint8Array<ArrayBuffer>[], received];
    const store = async () => {
      const blob = new Blob(chunks);
      [chunks, stored] = [[], received];
      parts.blobs.push(total > PART_BYTES ? await keepPart(url, parts, blob) : blob);
    };
    for (;;) {
      onProgress(received, total);
      if (Math.max(received, total) > limit) throw new Problem(t("tooLarge", { url, limit: formatBytes(limit) }));
      const chunk = await next();
      if (!chunk) break;
      chunks.push(chunk);
      // The last part is not stored, so that there is always a range left to ask for.
      if ((received += chunk.length) - stored >= PART_BYTES && received !== total) await store();
    }
    parts.blobs.push(new Blob(chunks));
    return true;
  });
}

/** Null if there is no such file. It tries again for as long as each try gets further than the last. */
export async function fetchFile(url: string, limit: number, watcher: Watcher): Promise<Blob | null> {
  const parts = await partsOf(url);
  for (let furthest = sizeOf(parts.blobs); ;) {
    try {
      const whole = await fetchRest(url, parts, limit, watcher);
      if (whole !== false) return whole && new Blob(parts.blobs);
    } catch (error) {
      if (!(error instanceof Broken) || sizeOf(parts.blobs) <= furthest) throw error;
      furthest = sizeOf(parts.blobs);
    }
  }
}
