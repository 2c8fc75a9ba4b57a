/** Sets the page up as the lesson says. A run, the model in hand and the pupil's own text are never replaced unasked. */
import { computed, effect, signal } from "@preact/signals";
import { isHidden } from "../../store/access.ts";
import { opened } from "../../store/begin.ts";
import { change, choices } from "../../store/choices.ts";
import { desk, replaceDraft } from "../../store/code.ts";
import { chooseData, listDatasets, source } from "../../store/data.ts";
import { model } from "../../store/model.ts";
import { report } from "../../store/notices.ts";
import { phase } from "../../store/run.ts";
import { choicesIn, readingIn } from "../../store/setup.ts";
import { setChoices } from "../../store/suggestion.ts";
import { lesson, pupilId } from "./member.ts";
import { openStartingModel } from "./starting.ts";

/** Changes when there is something new to set up. A new note is not that. */
const edition = computed(() => {
  const { dataset, checkpoint, settings } = lesson.value ?? {};
  const locked = ["data", "model", "settings"].map(isHidden);
  return lesson.value && JSON.stringify([pupilId.value, dataset, checkpoint, settings, locked]);
});
const taken = signal<string | null>(null);

/** Whether a new lesson is waiting for the run to end. */
export const waiting = computed(() => phase.value !== "idle" && taken.value !== null && edition.value !== taken.value);
export const otherText = computed(() => Boolean(lesson.value?.dataset) && lesson.value?.dataset !== source.value);

let queue: Promise<unknown> = opened;

/** Setting up a lesson and restoring a backup take turns, after what a reload brings back. */
export function inTurn<T>(work: () => Promise<T>): Promise<T> {
  const mine = queue.then(work);
  queue = mine.catch(() => {});
  return mine;
}

export async function takeText(): Promise<void> {
  const { dataset, settings = {} } = lesson.peek() ?? {};
  if (dataset) await chooseData(dataset, readingIn(settings));
}

export function takeSettings(): void {
  const settings = lesson.peek()?.settings ?? {};
  if (Object.keys(settings).length || isHidden("model") || isHidden("settings")) {
    setChoices(choicesIn(settings), "preset" in settings);
  }
  // Otherwise a whole class would draw one and the same curve.
  if (!("seed" in choices.peek().changes)) change("seed", parseInt(pupilId.peek()!.slice(0, 4), 16));
}

async function take(): Promise<void> {
  if (phase.peek() !== "idle" || edition.peek() === taken.peek()) return;
  const arriving = taken.peek() === null;
  taken.value = edition.peek();
  void listDatasets();
  if (!lesson.peek()) return;
  takeSettings();
  // A model that a reload has brought back needs its text to go on.
  const keepText = typeof source.peek() !== "string" || (arriving && model.peek() && !isHidden("data"));
  if (!keepText) await takeText();
  if (phase.peek() === "idle") await openStartingModel();
}

effect(() => {
  if (phase.value === "idle" && edition.value !== taken.value) void report(() => inTurn(take));
});

// Code that cannot be seen must not be trained. What the pupil typed is kept on the editor's shelf.
effect(() => {
  if (isHidden("code") && desk.value.draft !== null) replaceDraft(null);
});
