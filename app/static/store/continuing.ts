/** Keep going trains as the page shows, or says why it cannot. A run keeps its text and its code for life. */
import type { ModelInfo } from "../protocol/model.generated.ts";
import { t } from "../strings/train.ts";
import { isHidden } from "./access.ts";
import { code, sameCode, showCodeOf, sourceIn } from "./code.ts";
import { writtenFor } from "./conversations.ts";
import { chooseText, chosenText, dataReady, sameText, titleOf } from "./data.ts";
import { story } from "./hand.ts";
import { model } from "./model.ts";
import { attempt, Problem } from "./notices.ts";
import { curves, resume, step } from "./run.ts";

const OTHER_WRITING = { supervised: "otherConversations", dpo: "otherPicks", reinforce: "otherQuestions" } as const;

/** The step that it will reach: the one `typed`, if that is still ahead; the schedule's end; or half as much again. */
export function goalOf(typed: unknown): number | null {
  const { steps } = curves.value;
  if (typeof typed === "number" && typed > step.value) return typed;
  return !steps ? null : step.value < steps ? steps : Math.ceil(steps * 1.5);
}

/** A fine-tuning goes by its own loop file and reward, and not by train.py. */
async function codeIsShown({ code: file, loop, tuning }: ModelInfo): Promise<boolean> {
  if (!tuning) return sameCode({ code: file, loop }, code.peek());
  const reward = tuning.reward && (sourceIn("reward") ?? (await import("./examples.ts")).ORIGINAL.reward);
  return file === code.peek().code && tuning.loop === sourceIn(tuning.method) && tuning.reward === reward;
}

async function objections() {
  const [{ text, conversations: learnt }, info] = [story.peek()!, model.peek()!];
  return [
    text &&
      !sameText(text, chosenText.peek()) && {
        why: t("otherText", { own: titleOf(text.source), shown: titleOf(chosenText.peek().source) }),
        putBack: () => chooseText(text),
      },
    learnt &&
      JSON.stringify(learnt) !== JSON.stringify(writtenFor(info.tuning?.method)) && {
        why: t(OTHER_WRITING[info.tuning?.method ?? "supervised"]),
        putBack: () => {}, // what is in the editor is the user's newer work
      },
    !isHidden("code") && !(await codeIsShown(info)) && { why: t("otherCode"), putBack: () => showCodeOf(info) },
  ].filter((objection) => !!objection);
}

export async function keepGoingTo(goal: number | null): Promise<void> {
  await dataReady();
  const found = await objections();
  if (!found.length) return resume(goal);
  const info = model.peek();
  const asItWas = async () => {
    if (model.peek() !== info) return;
    for (const { putBack } of found) await putBack();
    await resume(goal);
  };
  throw new Problem(found.map(({ why }) => why).join(" "), { label: t("asItWas"), run: () => void attempt(asItWas) });
}
