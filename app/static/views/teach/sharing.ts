/** Turns what the teacher has at hand into parts of a lesson. */
import type { LessonOutput as Lesson } from "../../store/api.generated.ts";
import { choices, planFor } from "../../store/choices.ts";
import { chooseData, contentOf, dataReady, readOptions, source } from "../../store/data.ts";
import { currentNames } from "../../store/link.ts";
import { Problem } from "../../store/notices.ts";
import { choicesIn, readingOf, readingPart, runPart, settingsOf, type Settings } from "../../store/setup.ts";
import { t } from "../../strings/teach.ts";
import type { Room } from "./register.ts";

/** The text that this page has read, and how. */
export async function withOwnText(lesson: Lesson, { register, group }: Room): Promise<Lesson> {
  await dataReady();
  const chosen = source.peek();
  const settings = { ...runPart(lesson.settings), ...readingOf(readOptions.peek()) };
  if (typeof chosen === "string") return { ...lesson, dataset: chosen, settings };
  const [{ name, content }, second] = await contentOf(chosen);
  if (second) throw new Problem(t("oneFile"));
  return { ...lesson, dataset: await register.share(group.id, "datasets", new File([content], name)), settings };
}

/** It is read here first, so that a file which cannot be read troubles one person and not thirty. */
export async function withFile(lesson: Lesson, room: Room, file: File): Promise<Lesson> {
  await chooseData([file]);
  return withOwnText(lesson, room);
}

/** With no seed in the lesson, each pupil has their own. */
export function withSeed(settings: Settings, seed: string | undefined): Settings {
  const others = Object.entries(settings).filter(([name]) => name !== "seed");
  return Object.fromEntries(seed === undefined ? others : [...others, ["seed", seed]]);
}

/** Whether pupils share a seed stays as the teacher has set it. */
function withRun(lesson: Lesson, run: Settings): Lesson {
  const { seed } = lesson.settings;
  return { ...lesson, settings: withSeed({ ...readingPart(lesson.settings), ...run }, seed && (run.seed ?? seed)) };
}

export const withOwnChoices = (lesson: Lesson) => withRun(lesson, settingsOf(choices.peek()));

/** Only what follows the ? counts, so a link to any server will do. */
export function withLink(lesson: Lesson, link: string): Lesson {
  const given = new URLSearchParams(/\?([^#\s)]*)/.exec(link)?.[1]);
  const known = settingsOf(choicesIn(Object.fromEntries(given)));
  const named = currentNames(Object.fromEntries(given));
  const run = Object.fromEntries(Object.entries(known).filter(([name]) => name in named));
  const dataset = given.get("dataset");
  if (!dataset && !Object.keys(run).length) throw new Problem(t("emptyLink"));
  return withRun(dataset ? { ...lesson, dataset, settings: runPart(lesson.settings) } : lesson, run);
}

/** Python's refusal of a setting reaches the teacher, and not the class. */
export async function checkSettings({ settings }: Lesson): Promise<void> {
  if (!Object.keys(runPart(settings)).length) return;
  await dataReady();
  await planFor(choicesIn(settings));
}
