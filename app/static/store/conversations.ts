/** The conversations in the editor. They last as long as the tab, also through a reload. */
import { signal } from "@preact/signals";
import type { Message } from "../protocol/conversations.generated.ts";
import { having, listOf, oneOf, text } from "./shapes.ts";
import { recall, remember } from "./storage.ts";

export const areConversations = listOf(listOf(having({ role: oneOf("user", "assistant", "system"), content: text })));

/** null until the editor has been opened. */
export const conversations = signal(recall<Message[][]>("sessionStorage", "conversations.1", areConversations));
conversations.subscribe((written) => remember("sessionStorage", "conversations.1", written));
