/** Calls to the class API: JSON, lists that come in pages, and files. */
import { t } from "../strings/shell.ts";
import { Refusal, request, type Options } from "./server.ts";

const PATIENCE_MS = 20_000;
const SLOWEST_UPLOAD = 20; // bytes a millisecond

export type Kind = "checkpoints" | "datasets" | "notebooks";

function cutOff(): never {
  throw new Refusal(t("unreachable"));
}

/** `token` gives the caller's at the time of each call. */
export function client(token: () => string | null) {
  const ask = (path: string, options: Options = {}) => request(`api/${path}`, { token: token(), ...options });
  const read = async (response: Response) => (response.status === 204 ? undefined : response.json().catch(cutOff));
  return {
    async send<Answer = void>(method: string, path: string, body?: object): Promise<Answer> {
      const json = body && { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
      return read(await ask(path, { method, signal: AbortSignal.timeout(PATIENCE_MS), ...json }));
    },

    async list<Item>(path: string, filter: Record<string, string> = {}): Promise<Item[]> {
      const items: Item[] = [];
      let query: string | undefined = `?${new URLSearchParams({ ...filter, limit: "500" })}`;
      while (query) {
        const response = await ask(path + query, { signal: AbortSignal.timeout(PATIENCE_MS) });
        items.push(...(await read(response)));
        query = /<[^?>]*(\?[^>]*)>; *rel="next"/.exec(response.headers.get("Link") ?? "")?.[1];
      }
      return items;
    },

    async upload<Answer>(kind: Kind, file: File, query: Record<string, string> = {}): Promise<Answer> {
      const body = new FormData();
      body.append("file", file);
      const signal = AbortSignal.timeout(Math.ceil(3 * PATIENCE_MS + file.size / SLOWEST_UPLOAD));
      return read(await ask(`${kind}?${new URLSearchParams(query)}`, { method: "POST", body, signal }));
    },

    async download(path: string, name: string): Promise<File> {
      return new File([await (await ask(path)).blob().catch(cutOff)], name);
    },
  };
}

export const pathOf = (kind: Kind, id: string) => `${kind}/${encodeURIComponent(id)}`;
export const fileOf = (kind: Kind, id: string) => `${pathOf(kind, id)}/file`;
