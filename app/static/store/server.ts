/** Requests to wherever the page came from. Addresses are relative, so that any sub-path works. */
import { effect, signal } from "@preact/signals";
import { t } from "../strings/shell.ts";
import { pupil, secret } from "./access.ts";
import type { Me } from "./api.generated.ts";
import { Problem } from "./notices.ts";

const RETRY_MS = 5000;

/** Whether a ChalkLM server answers, rather than a static host. */
export const hasServer = signal(false);
/** Whether something else has answered in its place. */
export const staticHost = signal(false);
/** Whether the server takes this tab for a teacher. It is null until the server has said. */
export const teaching = signal<boolean | null>(null);

export class Refusal extends Problem {
  /** `status` is 0 if no answer came. `wait` is the seconds that the server asks for before another try. */
  constructor(
    message: string,
    readonly status = 0,
    readonly wait = 0,
  ) {
    super(message);
  }

  /** Whether the same request may succeed later. */
  get passing(): boolean {
    return [0, 408, 429].includes(this.status) || this.status >= 500;
  }
}

export interface Options extends RequestInit {
  headers?: Record<string, string>;
  token?: string | null;
}

export const ownToken = () => pupil.peek()?.token || secret.peek();

/** Fails with the server's own sentence, where it gives one. The token goes to our own API alone. */
export async function request(url: string, { token = ownToken(), ...options }: Options = {}): Promise<Response> {
  const ours = new URL(url, document.baseURI).href.startsWith(new URL("api/", document.baseURI).href);
  const headers = { ...options.headers, ...(ours && token && { Authorization: `Bearer ${encodeURI(token)}` }) };
  const response = await fetch(url, { ...options, headers }).catch(() => {
    throw new Refusal(t("unreachable"));
  });
  if (response.ok) return response;
  const { status } = response;
  const { detail } = await response.json().catch(() => ({}));
  const wait = Number(response.headers.get("Retry-After")) || 0;
  throw new Refusal(typeof detail === "string" ? detail : t("refused", { status }), status, wait);
}

/** A static host gives a refusal. While nothing answers at all, as when the page is an offline copy, it keeps asking. */
async function findServer(): Promise<void> {
  try {
    await (await request("api/health", { token: null, signal: AbortSignal.timeout(4 * RETRY_MS) })).json();
    serverFound = Promise.resolve(true);
    hasServer.value = true;
  } catch (error) {
    if (error instanceof Refusal && error.passing) setTimeout(findServer, RETRY_MS);
    else staticHost.value = true;
  }
}

/** `hasServer`, once it has been asked for the first time. */
export let serverFound: Promise<boolean> = findServer().then(() => hasServer.peek());

async function askRole(token: string | null): Promise<void> {
  if (token !== secret.peek()) return;
  try {
    const me: Me = await (await request("api/me", { token })).json();
    if (token === secret.peek()) teaching.value = me.role === "teacher";
  } catch (error) {
    if (!(error instanceof Refusal) || error.status !== 401) setTimeout(() => askRole(token), RETRY_MS);
    else if (token === secret.peek()) secret.value = null;
  }
}

effect(() => void (hasServer.value && askRole(secret.value)));
