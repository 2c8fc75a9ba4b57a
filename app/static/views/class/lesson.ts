/**
 * Sets the page up as the lesson says. Each part is taken once, when it is new, so what the pupil changes afterwards
 * stays. A run, the model in hand and the pupil's own text are never replaced unasked.
 */
import { computed, effect, signal } from "@preact/signals";
import { isHidden } from "../../store/access.ts";
import { opened } from "../../store/begin.ts";
import { change, choices, setChoices } from "../../store/choices.ts";
import { code, isEdited, ORIGINALS, showCode } from "../../store/code.ts";
import { chooseData, chooseText, FIRST, idOf, listDatasets, source } from "../../store/data.ts";
import { inOrder } from "../../store/database.ts";
import { handLesson } from "../../store/lessons/index.ts";
import { setsUpRun } from "../../store/link.ts";
import { classMasking } from "../../store/masking.ts";
import { report } from "../../store/notices.ts";
import { phase } from "../../store/run.ts";
import { choicesIn, readingIn, readingPart, runPart } from "../../store/setup.ts";
import { recordOf, text } from "../../store/shapes.ts";
import { choice, reloaded, writing } from "../../store/workspace/drafts.ts";
import { keepText } from "../../store/workspace/records.ts";
import { keptFile } from "./handout.ts";
import { lesson, pupilId, token } from "./member.ts";
import { connected } from "./reporting.ts";
import { openStartingModel } from "./starting.ts";

type Part = "settings" | "text" | "guide";

/** Each changes when there is something new to set up. A new note is not that. */
function editionOf(part: Part): string {
  const { dataset, checkpoint, guide, settings = {} } = lesson.value ?? {};
  const facts = {
    settings: [runPart(settings), checkpoint, isHidden("model"), isHidden("settings")],
    text: [dataset, readingPart(settings), isHidden("data")],
    guide,
  };
  return JSON.stringify([pupilId.value, facts[part]]);
}

/** The editions that have been set up. A link does not count as the pupil's change. */
const applied = choice<Partial<Record<Part, string>>>("lesson-parts", {}, recordOf(text));
if (!reloaded && setsUpRun()) applied.value = { guide: applied.peek().guide ?? "" };

/** A part that fails, or that a reload cuts short, is still new the next time. */
async function ifNew(part: Part, setUp: () => unknown): Promise<void> {
  const edition = editionOf(part);
  if (applied.peek()[part] === edition) return;
  await setUp();
  applied.value = { ...applied.peek(), [part]: edition };
}

const edition = computed(() => lesson.value && editionOf("settings") + editionOf("text"));
const taken = signal<string | null>(null);

/** The texts that came in lessons' files: each one's id among the pupil's texts, and the lesson's name for it. */
const handedOut = writing<Record<string, string>>("handed-out", {}, recordOf(text));
const textName = computed(() => handedOut.value[idOf(source.value)] ?? source.value);
const ownText = computed(() => typeof textName.value !== "string");

/** Whether a new lesson is waiting for the run to end. */
export const waiting = computed(() => phase.value !== "idle" && taken.value !== null && edition.value !== taken.value);
export const otherText = computed(() =>
  lesson.value?.dataset ? lesson.value.dataset !== textName.value : isHidden("data") && ownText.value,
);

/** Setting up a lesson and restoring a backup take turns, after what a reload brings back. */
export const inTurn = inOrder();
void inTurn(() => opened);

export async function takeText(): Promise<void> {
  const { dataset, settings = {} } = lesson.peek() ?? {};
  if (!dataset) return otherText.peek() ? chooseText(FIRST) : undefined;
  const file = token.peek() ? undefined : await keptFile(dataset);
  const own = file && (await keepText([file]));
  if (own) handedOut.value = { ...handedOut.peek(), [own.id]: dataset };
  await chooseData(own ?? dataset, readingIn(settings));
}

export function takeSettings(): void {
  const settings = runPart(lesson.peek()?.settings ?? {});
  if (Object.keys(settings).length || isHidden("model") || isHidden("settings")) {
    setChoices(choicesIn(settings), "preset" in settings);
  }
  // Otherwise a whole class would draw one and the same curve.
  if (!("seed" in choices.peek().changes)) change("seed", parseInt(pupilId.peek()!.slice(0, 4), 16));
}

export async function takeGuide(): Promise<void> {
  const guide = lesson.peek()?.guide;
  if (guide) await handLesson(guide);
}

async function take(): Promise<void> {
  if (phase.peek() !== "idle" || edition.peek() === taken.peek()) return;
  taken.value = edition.peek();
  void listDatasets();
  if (!lesson.peek()) return;
  await ifNew("settings", takeSettings);
  await ifNew("text", () => (isHidden("data") || !ownText.peek()) && takeText());
  if (phase.peek() === "idle") await openStartingModel();
}

effect(() => {
  if (phase.value === "idle" && edition.value !== taken.value) void report(() => inTurn(take));
});
connected.subscribe((again) => again && (taken.value = null)); // for what could not be fetched meanwhile

computed(() => editionOf("guide")).subscribe(() => lesson.peek() && report(() => ifNew("guide", takeGuide)));
lesson.subscribe((now) => (classMasking.value = now && now.mask !== false));

// Code that cannot be seen must not be trained. What the pupil typed stays among their edits.
effect(() => {
  if (isHidden("code") && isEdited(code.value)) showCode(ORIGINALS);
});
