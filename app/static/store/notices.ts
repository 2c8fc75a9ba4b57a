/** Messages for the user, shown above whichever view is open. */
import { signal } from "@preact/signals";
import { translated } from "../strings/python.ts";
import { t } from "../strings/shell.ts";
import { CommandError, WorkerLost } from "../worker/connection.ts";

export interface Message {
  kind: "error" | "warning" | "success";
  text: string;
  detail?: string;
  action?: { label: string; run?: () => void; href?: string };
  /** Whether it holds only for what was just tried, although it has an action. */
  passing?: boolean;
  /** Whether it tells of a state that goes on. Only its end, or the user's closing it, then takes it away. */
  standing?: boolean;
}

/** A failure whose message is already a sentence for the user. */
export class Problem extends Error {
  constructor(
    message: string,
    readonly action?: Message["action"],
  ) {
    super(message);
  }
}

const MOST_SHOWN = 3;

export const notices = signal<Message[]>([]);

export function notify(message: Message): void {
  const all = [...notices.peek().filter(({ text }) => text !== message.text), message];
  notices.value = all.filter(({ standing }, n) => standing || n >= all.length - MOST_SHOWN);
}

export function dismiss(message: Message): void {
  notices.value = notices.peek().filter((other) => other !== message);
}

/** What to tell the user of a failure. A cancellation needs no words, and a lost worker has its own notice. */
export function explain(error: unknown): Message | null {
  if (error instanceof WorkerLost || (error instanceof DOMException && error.name === "AbortError")) return null;
  if (error instanceof Problem)
    return { kind: "error", text: translated(error.message), action: error.action, passing: true };
  if (error instanceof CommandError && !error.detail) return { kind: "error", text: translated(error.message) };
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

/** Clears away the messages of these kinds that were about something which the user has now left behind. */
export function clearAway(...kinds: Message["kind"][]): void {
  const stays = ({ kind, action, passing, standing }: Message) =>
    standing || !kinds.includes(kind) || (action && !passing);
  notices.value = notices.peek().filter(stays);
}

/** As `report`, for something that the user has just asked for: earlier errors are cleared away. */
export function attempt<T>(work: () => Promise<T>): Promise<T | undefined> {
  clearAway("error", "success");
  return report(work);
}
