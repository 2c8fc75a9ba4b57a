/** Whether the model in hand is the pupil's own work. Only that is reported, backed up or handed in. */
import { computed, effect } from "@preact/signals";
import { modelId, story } from "../../store/hand.ts";
import { model } from "../../store/model.ts";
import { opening } from "../../store/opening.ts";
import { isReady } from "../../store/ready.ts";
import { step } from "../../store/run.ts";
import { either, number, orNull, recordOf, text } from "../../store/shapes.ts";
import { choice, writing } from "../../store/workspace/drafts.ts";
import { openThen } from "./opening.ts";

/** By the id of its run: the nickname of the classmate whose it is, or the step at which a starting model came. */
const given = writing<Record<string, string | number>>("given", {}, recordOf(either(text, number)));

const markOf = (run?: string | null) => (run && Object.hasOwn(given.value, run) ? given.value[run] : undefined);
const mark = (as: string | number) => void (given.value = { ...given.peek(), [model.peek()!.id]: as });

/** Whose gallery model this is, or was before it was trained further. */
export const classmate = computed(() =>
  [model.value?.id, model.value?.parent].map(markOf).find((each): each is string => typeof each === "string"),
);

/** A teacher may give the class a pupil's model, which stays that pupil's own. */
export const untouchedStart = computed(
  () => markOf(model.value?.id) === step.value && (story.value?.origin ?? "opened") === "opened",
);

export const ownModel = computed(() => {
  const another = classmate.value !== undefined || untouchedStart.value || isReady(modelId.value);
  return opening.value || another ? null : model.value;
});

/** Its id in My models. */
export const lastOwn = choice<string | null>("own", null, orNull(text));

effect(() => {
  if (ownModel.value && modelId.value) lastOwn.value = modelId.value;
  if (classmate.value !== undefined && markOf(model.value!.id) === undefined) mark(classmate.value);
});

/** `nickname` is null for a starting model. */
export function borrow(file: File, nickname: string | null, then: () => Promise<void>): Promise<void> {
  const own = lastOwn.peek();
  return openThen(file, () => {
    mark(nickname ?? step.peek());
    lastOwn.value = own; // until it was marked, the newcomer passed for the pupil's
    return then();
  });
}
