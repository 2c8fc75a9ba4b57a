import { openCheckpoint } from "../../store/library.ts";
import { question } from "../../store/trust.ts";

/** Opens a checkpoint, then goes on. If it has its own code, both wait for consent, which may never come. */
export async function openThen(file: File, then: () => Promise<void>): Promise<void> {
  const before = question.peek();
  await openCheckpoint(file);
  const asked = question.peek();
  if (!asked || asked === before) return then();
  question.value = { ...asked, agreed: () => asked.agreed().then(then) };
}
