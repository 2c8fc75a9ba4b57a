/** The model file in the editor. It lasts as long as the tab, and runs only when it is checked or trained. */
import { signal } from "@preact/signals";
import type { Review } from "../protocol/code.generated.ts";
import { t } from "../strings/code-status.ts";
import { choices, choose } from "./choices.ts";
import { dataReady } from "./data.ts";
import { link } from "./link.ts";
import { Problem, report } from "./notices.ts";
import { call, onStart, ranCode } from "./python.ts";
import { flag, having, orNull, text } from "./shapes.ts";
import { recall, remember } from "./storage.ts";

interface Desk {
  /** Null is the original. */
  draft: string | null;
  /** Whether the user has typed in it. */
  typed: boolean;
  /** The last typed draft that another file took the place of. */
  shelved: string | null;
  /** The example that the page's address named, so that a reload does not put it back. */
  linked?: string;
}

const isDesk = having({ draft: orNull(text), typed: flag, shelved: orNull(text) });

export const desk = signal<Desk>({
  draft: null,
  typed: false,
  shelved: null,
  ...recall<Desk>("sessionStorage", "code.1", isDesk),
});
desk.subscribe((now) => remember("sessionStorage", "code.1", now));

/** What running the draft last showed. */
export const review = signal<(Review & { source: string }) | null>(null);

export function edit(draft: string | null): void {
  desk.value = { ...desk.peek(), draft, typed: true };
  if (draft === null) choose({ code: null });
}

export function replaceDraft(next: string | null, typed = false): void {
  const { draft, shelved, ...old } = desk.peek();
  if (next === draft) return;
  desk.value = { ...old, draft: next, typed, shelved: (old.typed && draft) || (next === shelved ? null : shelved) };
  choose({ code: null });
}

const example = link.get("example");
const linked = report(async () => {
  if (!example || desk.peek().linked === example) return;
  const { EXAMPLES } = await import("./examples.ts");
  if (!EXAMPLES.has(example)) throw new Problem(t("noExample", { name: example.slice(0, 40) }));
  replaceDraft(EXAMPLES.get(example)!);
  desk.value = { ...desk.peek(), linked: example };
});

/** Runs the draft and, if it has no mistake, makes it the code of the next run. Gives its first mistake. */
export async function checkDraft(): Promise<Review["remarks"][number] | undefined> {
  await Promise.all([linked, dataReady()]);
  const source = desk.peek().draft;
  if (source === null) return;
  ranCode.value = true;
  const found = await call("code.review", { choices: choices.peek(), source });
  const mistake = found.remarks.find(({ severity }) => severity === "error");
  review.value = { ...found, source };
  if (desk.peek().draft !== null) choose({ code: mistake ? null : source });
  return mistake;
}

/** Whether the draft can be trained. Away from the editor, a mistake is thrown. */
export async function draftIsSound(): Promise<boolean> {
  const mistake = await checkDraft();
  if (mistake && !location.hash.startsWith("#code")) {
    throw new Problem(t(mistake.line ? "mistakeAt" : "mistake", { line: `${mistake.line}`, text: mistake.text }));
  }
  return !mistake;
}

// A fresh worker stays free of edited code until the user runs some.
onStart(async () => choices.peek().code !== null && choose({ code: null }));
