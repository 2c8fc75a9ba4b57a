/** What the user has written for DPO and reinforcement learning, as one record that a backup can hold. */
import { EDITED, edits, FILES, keepEdit, type Edit } from "./code.ts";
import { arePicks, picks, questions, type Pick } from "./conversations.ts";
import { having, listOf, oneOf, orNull, text } from "./shapes.ts";

interface Tuning {
  picks: Pick[];
  questions: string | null;
  edits: Edit[];
}

const isTuning = having({
  picks: arePicks,
  questions: orNull(text),
  edits: listOf(having({ file: oneOf(...EDITED), source: text })),
});

/** Null if there is nothing. */
export function keptTuning(): Tuning | null {
  const own = edits.peek().filter(({ file }) => !(file in FILES));
  const kept = { picks: picks.peek(), questions: questions.peek(), edits: own };
  return kept.picks.length || kept.questions || own.length ? kept : null;
}

/** All of it joins what is here. An edit is only listed, so none runs until the user has chosen it. */
export function restoreTuning(record: unknown): void {
  if (!isTuning(record)) return;
  const kept = record as Tuning;
  const known = new Set(picks.peek().map((pick) => JSON.stringify(pick)));
  picks.value = [...picks.peek(), ...kept.picks.filter((pick) => !known.has(JSON.stringify(pick)))];
  const lines = [questions.peek(), kept.questions].flatMap((some) => some?.split("\n") ?? []);
  if (kept.questions) questions.value = [...new Set(lines)].join("\n");
  for (const { file, source } of kept.edits) {
    if (!edits.peek().some((edit) => edit.file === file && edit.source === source)) keepEdit(file, source);
  }
}
