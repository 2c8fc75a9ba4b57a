/** Keeps edited code away from other models, and asks before running any that comes from a file or a link. */
import { signal } from "@preact/signals";
import { t } from "../strings/code-status.ts";
import { showCode, type Code } from "./code.ts";
import { inHand, letGo, save, takeUp } from "./hand.ts";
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

/** Both files as one text, to be read before they are agreed to. */
export const together = ({ code, loop }: Code) =>
  loop === null ? (code ?? "") : `${code === null ? "" : `# gpt.py\n${code}\n\n`}# train.py\n${loop}`;

/** Gives the id of the model that was in hand. */
async function leavePython(): Promise<string | null> {
  if (phase.peek() !== "idle") throw new Problem(t("stopFirst"));
  await save();
  const id = model.peek() && inHand.peek();
  await startPython();
  return id;
}

/** If `opening` brings no model into hand, the one from before comes back. */
async function openAfresh(opening: () => Promise<unknown>): Promise<void> {
  const id = await leavePython();
  try {
    await opening();
  } finally {
    if (id && !model.peek()) {
      if (ranCode.peek()) await startPython();
      await report(() => takeUp(id, true));
    }
  }
}

/** Opens a model in a worker that has run no edited code. */
export async function openCleanly(opening: () => Promise<unknown>): Promise<void> {
  await (ranCode.peek() ? openAfresh(opening) : opening());
}

/** Shows a file's code. On consent, `opening` runs it in a worker that has held nothing else. */
export function askAboutFile(name: string, code: string, opening: () => Promise<unknown>): void {
  const run = () => {
    ranCode.value = true;
    return opening();
  };
  question.value = { name, code, agreed: () => openAfresh(run) };
}

/** On consent, a link's code goes into the editor, beside a worker that has held nothing. */
export function askAboutLink(linked: Code): void {
  const agreed = async () => {
    await leavePython();
    letGo();
    showCode(linked);
  };
  question.value = { name: null, code: together(linked), agreed };
}
