/** Requests to wherever the page came from. Addresses are relative, so that any sub-path works. */
import { signal } from "@preact/signals";
import { t } from "../strings/shell.ts";
import { Problem } from "./notices.ts";

/** Whether a ChalkLM server answers, rather than a static host. */
export const hasServer = signal(false);

/** Fails with the server's own sentence, where it gives one. */
export async function request(url: string, options?: RequestInit): Promise<Response> {
  const response = await fetch(url, options).catch(() => {
    throw new Problem(t("unreachable"));
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Problem(typeof detail === "string" ? detail : t("refused", { status: response.status }));
}

export const serverFound: Promise<boolean> = request("api/health")
  .then((response) => response.json())
  .then(
    () => (hasServer.value = true),
    () => false,
  );
