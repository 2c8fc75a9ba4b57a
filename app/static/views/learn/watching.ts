/** Ticks the open step's tasks off from what really happens in the page. */
import { effect, untracked } from "@preact/signals";
import { route } from "../../shell/views.ts";
import { modelId, story } from "../../store/hand.ts";
import { itemsOf, passes, type Deed, type Facts } from "../../store/lessons/format.ts";
import { DONE, type Course } from "../../store/lessons/progress.ts";
import { model } from "../../store/model.ts";
import { onAnswer } from "../../store/python.ts";
import { blownUp, curves, loss, phase, step } from "../../store/run.ts";
import { scores } from "../../store/scores.ts";

/** The run in hand, if it has reached the end of its schedule. */
function finishedRun(): [Deed, Facts] | null {
  const [info, made] = [model.value, story.value];
  if (!info || !made || made.origin === "opened" || phase.value !== "idle") return null;
  if (blownUp.value || step.value === 0 || step.value < curves.value.steps) return null;
  const source = made.text?.source;
  const text = typeof source === "object" ? source.name.replace(/\.txt( \d+)?$/, "") : source;
  const figures = { steps: step.value, loss: loss.value, right: scores.value.at(-1)?.right };
  return [made.origin, { ...info.config, ...info.settings, ...figures, text, tokeniser: info.origin?.tokeniser }];
}

/** The function returned stops watching. */
export function watch(course: Course): () => void {
  const shown = course.step;
  const saw = (deed: Deed, facts: Facts) =>
    untracked(() => {
      for (const item of itemsOf(shown))
        if (item.type === "task" && passes(item.check, deed, facts)) course.mark(shown, item, DONE);
    });
  const stops = [
    effect(() => {
      const run = finishedRun();
      if (run) saw(...run);
      saw("opened", { ...run?.[1], view: route.value.join("/") });
    }),
    onAnswer("talk.write", ({ prompt: { text, chat }, sampling: { temperature } }) => {
      const facts = { prompt: chat.at(-1)?.content ?? text, chat: chat.length > 0, model: modelId.peek() };
      if (route.peek()[0] === "talk") saw("wrote", { ...facts, temperature });
    }),
    onAnswer("tokens.cut", ({ kind, text, merges }) => saw("cut", { tokeniser: kind, text, merges })),
    onAnswer("inside.encode", ({ text }) => saw("typed", { text })),
    onAnswer("inside.follow", ({ off }) => saw("followed", { off: off?.length ?? 0 })),
    onAnswer("inside.surprise", ({ text }) => saw("measured", { text })),
  ];
  return () => stops.forEach((stop) => stop());
}
