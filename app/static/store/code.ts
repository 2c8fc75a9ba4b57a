/**
 * The files in the editors: the model's and the training loop's, and fine-tuning's loops and reward. Typing in an
 * original or an example makes an edit, which is kept until it is deleted. Nothing runs until it is checked or trained.
 */
import { computed, signal, type Signal } from "@preact/signals";
import type { Remark, Review } from "../protocol/code.generated.ts";
import type { ModelInfo, TuningInfo } from "../protocol/model.generated.ts";
import { t } from "../strings/code-status.ts";
import { translated } from "../strings/python.ts";
import { checkedCode, choices, type Code } from "./choices.ts";
import { dataReady } from "./data.ts";
import { newId } from "./database.ts";
import { Problem } from "./notices.ts";
import { call, onStart, ranCode } from "./python.ts";
import { having, listOf, number, oneOf, orNull, text } from "./shapes.ts";
import { choice, writing } from "./workspace/drafts.ts";

export type { Code };
export type CodeFile = keyof Code;
export type TuningFile = TuningInfo["method"] | "reward";
export type EditedFile = CodeFile | TuningFile;
export const EDITED: EditedFile[] = ["code", "loop", "supervised", "dpo", "reinforce", "reward"];
export const FILES = { code: "gpt.py", loop: "train.py" } as const;
export const ORIGINALS: Code = { code: null, loop: null };

export interface Edit {
  id: string;
  file: EditedFile;
  number: number;
  /** The name of the example that it began as. */
  example: string | null;
  source: string;
}

/** An edit, or else an example, or else the original. */
interface Shown {
  edit: string | null;
  example: { name: string; source: string } | null;
}

const isEdit = having({ id: text, file: oneOf(...EDITED), number, example: orNull(text), source: text });
const isShown = having({ edit: orNull(text), example: orNull(having({ name: text, source: text })) });
const ORIGINAL: Shown = { edit: null, example: null };

export const edits = writing<Edit[]>("edits", [], listOf(isEdit));
export const shown = Object.fromEntries(
  EDITED.map((file) => [file, choice(`shown-${file}`, ORIGINAL, isShown)]),
) as Record<EditedFile, Signal<Shown>>;

export const editIn = (file: EditedFile) => edits.value.find(({ id }) => id === shown[file].value.edit);
export const sourceIn = (file: EditedFile) => editIn(file)?.source ?? shown[file].value.example?.source ?? null;

/** What the editor holds. */
export const code = computed((): Code => ({ code: sourceIn("code"), loop: sourceIn("loop") }));
export const sameCode = (a: Code, b: Code) => a.code === b.code && a.loop === b.loop;
export const isEdited = (some: Code) => !sameCode(some, ORIGINALS);

export function keepEdit(file: EditedFile, source: string, example: string | null = null): Edit {
  const others = edits.peek().filter((other) => other.file === file);
  const made = { id: newId(), file, number: Math.max(0, ...others.map(({ number }) => number)) + 1, example, source };
  edits.value = [...edits.peek(), made];
  return made;
}

export function deleteEdit(id: string | null): void {
  edits.value = edits.peek().filter((other) => other.id !== id);
}

export function show(file: EditedFile, what: Partial<Shown>): void {
  shown[file].value = { ...ORIGINAL, ...what };
  if (file in FILES) checkedCode.value = { ...checkedCode.peek(), [file]: null };
}

/** What the user has typed. An edit that is typed back into the original, which is null, is one no more. */
export function edit(file: EditedFile, source: string | null): void {
  const { example } = shown[file].peek();
  const id = editIn(file)?.id;
  if (source === null) {
    deleteEdit(id ?? null);
    show(file, {});
  } else if (id) edits.value = edits.peek().map((each) => (each.id === id ? { ...each, source } : each));
  else shown[file].value = { example, edit: keepEdit(file, source, example?.name).id };
}

/** Puts a model's, a link's or a backup's files in the editor. Any that is new joins the edits. */
export function showCode(some: Partial<Record<EditedFile, string | null>>): void {
  for (const file of EDITED) {
    const source = some[file];
    if (source === undefined || source === sourceIn(file)) continue;
    const known = edits.peek().find((each) => each.file === file && each.source === source);
    show(file, source === null ? {} : { edit: (known ?? keepEdit(file, source)).id });
  }
}

/** An example may have either file, or both. The other stays as it is. */
export async function showExample(name: string): Promise<void> {
  const example = (await import("./examples.ts")).EXAMPLES.get(name);
  if (!example) throw new Problem(t("noExample", { name: name.slice(0, 40) }));
  for (const [file, source] of Object.entries(example)) show(file as EditedFile, { example: { name, source } });
}

/** The files that a model's run goes by. A reward that is one of the examples is shown as that. */
export async function showCodeOf({ code, loop, tuning }: ModelInfo): Promise<void> {
  showCode(tuning ? { code, [tuning.method]: tuning.loop } : { code, loop });
  const reward = tuning?.reward;
  if (!reward) return;
  const { EXAMPLES, ORIGINAL } = await import("./examples.ts");
  if (reward === (sourceIn("reward") ?? ORIGINAL.reward)) return;
  const [name] = [...EXAMPLES].find(([, files]) => files.reward === reward) ?? [];
  if (name) await showExample(name);
  else showCode({ reward });
}

export const fileOf = (remark: Remark): CodeFile => (remark.file === "loop" ? "loop" : "code");

/** What running the files last showed. */
export const review = signal<(Review & { of: Code }) | null>(null);

/** Runs the files and, if they have no mistake, makes them the code of the next run. Gives the first mistake. */
export async function checkCode(): Promise<Remark | undefined> {
  await dataReady();
  const of = code.peek();
  if (!isEdited(of)) return void (checkedCode.value = ORIGINALS);
  ranCode.value = true;
  const found = await call("code.review", { choices: { ...choices.peek(), ...of } });
  const mistake = found.remarks.find(({ severity }) => severity === "error");
  review.value = { ...found, of };
  checkedCode.value = mistake || !isEdited(code.peek()) ? ORIGINALS : of;
  return mistake;
}

/** Whether the files can be trained. Away from the editor, a mistake is thrown. */
export async function codeIsSound(): Promise<boolean> {
  const mistake = await checkCode();
  if (mistake && !location.hash.startsWith("#code")) {
    throw new Problem(
      t(mistake.line ? "mistakeAt" : "mistake", { line: `${mistake.line}`, text: translated(mistake.text) }),
    );
  }
  return !mistake;
}

// A fresh worker stays free of edited code until the user runs some.
onStart(async () => (checkedCode.value = ORIGINALS));
