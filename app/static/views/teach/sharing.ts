/** Turns what the teacher has at hand into parts of a lesson. */
import type { File as StoredFile, LessonOutput as Lesson } from "../../store/api.generated.ts";
import type { Kind } from "../../store/api.ts";
import { choices } from "../../store/choices.ts";
import { chooseData, contentOf, dataReady, readOptions, source, type Dataset } from "../../store/data.ts";
import { Problem } from "../../store/notices.ts";
import { call } from "../../store/python.ts";
import { choicesIn, readingIn, readingOf, settingsOf, type Settings } from "../../store/setup.ts";
import { t } from "../../strings/teach.ts";
import { api } from "./teacher.ts";

/** The texts that the class can be given, and the models that have been shared with it. */
export async function offered(class_id: string) {
  const [texts, models] = await Promise.all([
    api.list<Dataset>("datasets", { class_id }),
    api.list<StoredFile>("checkpoints", { class_id, purpose: "shared" }),
  ]);
  return { texts, models };
}

export const share = async (kind: Kind, file: File, class_id: string) =>
  (await api.upload<StoredFile>(kind, file, { class_id })).id;

/** A lesson's settings are of two kinds: how its text is read, and the choices for a run. */
export const readingPart = (settings: Settings) => readingOf(readingIn(settings));

export function runPart(settings: Settings): Settings {
  const reading = readingPart(settings);
  return Object.fromEntries(Object.entries(settings).filter(([name]) => !(name in reading)));
}

/** The text that this page has read, and how. */
export async function withOwnText(lesson: Lesson, classId: string): Promise<Lesson> {
  await dataReady();
  const chosen = source.peek();
  const settings = { ...runPart(lesson.settings), ...readingOf(readOptions.peek()) };
  if (typeof chosen === "string") return { ...lesson, dataset: chosen, settings };
  if (chosen.length > 1) throw new Problem(t("oneFile"));
  const [{ name, content }] = await contentOf(chosen);
  return { ...lesson, dataset: await share("datasets", new File([content], name), classId), settings };
}

/** It is read here first, so that a file which cannot be read troubles one person and not thirty. */
export async function withFile(lesson: Lesson, classId: string, file: File): Promise<Lesson> {
  await chooseData([file]);
  return withOwnText(lesson, classId);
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
  const run = Object.fromEntries(Object.entries(known).filter(([name]) => given.has(name)));
  const dataset = given.get("dataset");
  if (!dataset && !Object.keys(run).length) throw new Problem(t("emptyLink"));
  return withRun(dataset ? { ...lesson, dataset, settings: runPart(lesson.settings) } : lesson, run);
}

/** Python's refusal of a setting reaches the teacher, and not the class. */
export async function checkSettings({ settings }: Lesson): Promise<void> {
  if (!Object.keys(runPart(settings)).length) return;
  await dataReady();
  await call("model.plan", { choices: choicesIn(settings) });
}
