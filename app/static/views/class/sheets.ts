/** The pupil's progress and answers in Learn's lessons, on their way to the teacher. */
import { effect } from "@preact/signals";
import { areSheets } from "../../store/access.ts";
import type { SheetOutput as Sheet } from "../../store/api.generated.ts";
import { lessonWork } from "../../store/lessons/index.ts";
import { lessonFile } from "../../store/lessons/shelf.ts";
import type { Refusal } from "../../store/server.ts";
import { writing } from "../../store/workspace/drafts.ts";
import { api, pupilId, token } from "./member.ts";

const EVERY_MS = 2000;
const MOST_SHEETS = 20;

/** The one that was last worked on comes last. */
export const sheets = writing<Sheet[]>("sheets", [], areSheets);

const checksum = (text: string) => [...text].reduce((sum, each) => (31 * sum + each.codePointAt(0)!) >>> 0, 0);

/** An edited lesson has another id on each laptop, so it goes by its questions, whose answers are matched by place. */
function sheetOf({ id, title, answers, ...progress }: Sheet): Sheet {
  const shared = lessonFile(id)?.own ? `own-${checksum(title + answers.map(({ question }) => question).join())}` : id;
  const asked = answers.map(({ question, answer }) => ({ question: question.slice(0, 500), answer }));
  return { id: shared, title: title.slice(0, 200), ...progress, answers: asked };
}

effect(() => {
  const sheet = pupilId.value && lessonWork.value && sheetOf(lessonWork.value);
  if (!sheet || JSON.stringify(sheet) === JSON.stringify(sheets.peek().at(-1))) return;
  sheets.value = [...sheets.peek().filter(({ id }) => id !== sheet.id), sheet].slice(-MOST_SHEETS);
});

const delivered = new Map<string, string>();

async function send(): Promise<void> {
  for (const sheet of token.peek() ? sheets.peek() : []) {
    const [key, content] = [`${token.peek()} ${sheet.id}`, JSON.stringify(sheet)];
    if (delivered.get(key) === content) continue;
    const failure = await api.send("PUT", "me/sheet", sheet).catch((error: Refusal) => error);
    if (failure?.passing) break;
    delivered.set(key, content);
  }
}

let last = Promise.resolve();
/** Sends what has changed, after any sending that is under way. */
export const sendSheets = () => (last = last.then(send));

void (function repeat() {
  void sendSheets().then(() => setTimeout(repeat, EVERY_MS));
})();
