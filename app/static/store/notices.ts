/** Messages for the user, shown above whichever view is open. */
import { signal } from "@preact/signals";
import { t } from "../strings/shell.ts";
import { CommandError, WorkerLost } from "../worker/connection.ts";

export interface Message {
  kind: "error" | "warning" | "success";
  text: string;
  detail?: string;
  action?: { label: string; run?: () => void; href?: string };
}

/** A failure whose message is already a sentence for the user. */
export class Problem extends Error {}

export const notices = signal<Message[]>([]);

export function notify(message: Message): void {
  notices.value = [...notices.peek().filter(({ text }) => text !== message.text), message].slice(-3);
}

export function dismiss(message: Message): void {
  notices.value = notices.peek().filter((other) => other !== message);
}

/** What to tell the user of a failure. A cancellation needs no words, and a lost worker has its own notice. */
export function explain(error: unknown): Message | null {
  if (error instanceof WorkerLost || (error instanceof DOMException && error.name === "AbortError")) return null;
  if (error instanceof Problem || (error instanceof CommandError && !error.detail)) {
    return { kind: "error", text: error.message };
  }
  const [cause, detail] =
    error instanceof Error ? [error.message, error instanceof CommandError ? error.detail : error.stack] : [`${error}`];
  return { kind: "error", text: t("unexpected", { cause }), detail };
}

/** Runs work, and turns its failure into a notice. */
export async function report<T>(work: () => Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    const message = explain(error);
    if (message) notify(message);
  }
}

/** As `report`, for something that the user has just asked for: earlier errors are cleared away. */
export function attempt<T>(work: () => Promise<T>): Promise<T | undefined> {
  notices.value = notices.peek().filter(({ kind, action }) => kind === "warning" || action);
  return report(work);
}
