/** Keeps edited code away from other models, and asks before running any that comes from a file or a link. */
import { signal } from "@preact/signals";
import { t } from "../strings/code-status.ts";
import { autosave, latest, setAside, takeUp } from "./autosave.ts";
import { replaceDraft } from "./code.ts";
import { model } from "./model.ts";
import { Problem, report } from "./notices.ts";
import { ranCode, startPython } from "./python.ts";
import { phase } from "./run.ts";

export interface Question {
  /** Of the file, or null for a link. */
  name: string | null;
  code: string;
  /** What agreeing leads to, and the words on its button, where those are not the usual ones. */
  terms?: string;
  agree?: string;
  agreed(): Promise<unknown>;
}

export const question = signal<Question | null>(null);

async function leavePython(): Promise<typeof latest> {
  if (phase.peek() !== "idle") throw new Problem(t("stopFirst"));
  await autosave();
  const save = model.peek() && latest;
  await startPython();
  return save;
}

/** If `opening` brings no model into hand, the one from before comes back. */
async function openAfresh(opening: () => Promise<unknown>): Promise<void> {
  const save = await leavePython();
  try {
    await opening();
  } finally {
    if (save && !model.peek()) {
      if (ranCode.peek()) await startPython();
      await report(() => takeUp(save, true));
    }
  }
}

/** Opens a model in a worker that has run no edited code. */
export async function openCleanly(opening: () => Promise<unknown>): Promise<void> {
  await (ranCode.peek() ? openAfresh(opening) : opening());
}

/** Shows a file's code. On consent, `opening` runs it in a worker that has held nothing else. */
export function askAboutFile(name: string, code: string, opening: () => Promise<unknown>): void {
  const run = async () => {
    setAside();
    ranCode.value = true;
    await opening();
    replaceDraft(code);
  };
  question.value = { name, code, agreed: () => openAfresh(run) };
}

/** On consent, a link's code goes into the editor, beside a worker that has held nothing. */
export function askAboutLink(code: string): void {
  const agreed = async () => {
    await leavePython();
    setAside();
    replaceDraft(code);
  };
  question.value = { name: null, code, agreed };
}
