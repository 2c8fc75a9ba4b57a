/** What the user writes for a model to learn from: conversations, picks between two answers, and questions. */
import type { Message } from "../protocol/conversations.generated.ts";
import type { TuningInfo } from "../protocol/model.generated.ts";
import { having, listOf, orNull, text } from "./shapes.ts";
import { writing } from "./workspace/drafts.ts";
import { areConversations } from "./workspace/records.ts";

export type Method = TuningInfo["method"];

export interface Pick {
  prompt: string;
  chosen: string;
  rejected: string;
}

/** null until the editor has been opened. */
export const conversations = writing<Message[][] | null>("conversations", null, orNull(areConversations));
export const arePicks = listOf(having({ prompt: text, chosen: text, rejected: text }));
export const picks = writing<Pick[]>("picks", [], arePicks);
/** One on each line. */
export const questions = writing<string | null>("questions", null, orNull(text));

/** As Python takes them. A pick is two conversations, the chosen one first, and a question is one with no answer. */
export function writtenFor(method: Method = "supervised"): Message[][] | null {
  const asked = (content: string): Message => ({ role: "user", content });
  const lines = () => (questions.value ?? "").split("\n").filter((line) => line.trim());
  const both = ({ prompt, chosen, rejected }: Pick) =>
    [chosen, rejected].map((content): Message[] => [asked(prompt), { role: "assistant", content }]);
  if (method === "supervised") return conversations.value;
  return method === "dpo" ? picks.value.flatMap(both) : lines().map((line) => [asked(line)]);
}

/** Those that the editor does not have yet go after the rest. */
export function addConversations(more: Message[][]): void {
  const present = conversations.peek() ?? [];
  const known = new Set(present.map((each) => JSON.stringify(each)));
  conversations.value = [...present, ...more.filter((each) => !known.has(JSON.stringify(each)))];
}
