/** The conversations in the editor. They last as long as the tab, also through a reload. */
import { signal } from "@preact/signals";
import type { Message } from "../protocol/conversations.generated.ts";

const KEY = "chalklm.conversations.1";

function stored(): Message[][] | null {
  try {
    return JSON.parse(sessionStorage.getItem(KEY) ?? "null");
  } catch {
    return null; // storage is blocked
  }
}

/** null until the editor has been opened. */
export const conversations = signal(stored());

conversations.subscribe((written) => {
  try {
    if (written) sessionStorage.setItem(KEY, JSON.stringify(written));
  } catch {
    // Storage is blocked or full: they last until the page is closed.
  }
});
