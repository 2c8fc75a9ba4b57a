/** Which workspace the page works in, and how safely the browser holds it. */
import { computed, signal } from "@preact/signals";
import { troubleOf, type Trouble } from "../database.ts";
import { flag, text } from "../shapes.ts";
import { recall, remember } from "../storage.ts";

/** The one that belongs to no pupil. */
export const commonWorkspace = () => recall<string>("localStorage", "common.1", text) ?? "default";

/** A tab that has been used for teaching stays in the common workspace, whoever joins a class in another. */
export const teachersTab = signal(recall<boolean>("sessionStorage", "teachers.1", flag) ?? false);
teachersTab.subscribe((now) => remember("sessionStorage", "teachers.1", now || null));

const wanted = () => (!teachersTab.peek() && recall<string>("localStorage", "workspace.1", text)) || commonWorkspace();

/** All that is stored goes under this name. To work in another, store its name and call `followWorkspace`. */
export const WORKSPACE = wanted();
export const isLeavingWorkspace = () => wanted() !== WORKSPACE;

/** Gives true if the page is loading again. */
export function followWorkspace(): boolean {
  if (isLeavingWorkspace()) location.reload();
  return isLeavingWorkspace();
}

const troubles = signal(new Map<string, Trouble>());
/** Why some of the work is not stored, and lasts only as long as the page. */
export const trouble = computed(() => [...troubles.value.values()].at(-1) ?? null);

/** With null, that part is stored again. */
export function noteTrouble(part: string, error: unknown): void {
  if (!error && !troubles.peek().has(part)) return;
  const others = [...troubles.peek()].filter(([other]) => other !== part);
  troubles.value = new Map(error ? [...others, [part, troubleOf(error)]] : others);
}

/** Whether the browser has promised not to clear the workspace by itself. An insecure origin cannot even ask. */
export const persistent = signal(false);
const takeAnswer = (answer?: Promise<boolean>) => answer?.then((kept) => (persistent.value = kept)).catch(() => {});
void takeAnswer(navigator.storage?.persisted?.());

let asked = false;

/** Firefox puts the question to the user, so it waits until there is something to lose. */
export function askToPersist(): void {
  if (!asked) void takeAnswer(navigator.storage?.persist?.());
  asked = true;
}
