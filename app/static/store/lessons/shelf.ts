/** The lessons that there are: those that come with the page, and the user's own. */
import { computed } from "@preact/signals";
import { newId } from "../database.ts";
import { language } from "../preferences.ts";
import { flag, having, listOf, text } from "../shapes.ts";
import { writing } from "../workspace/drafts.ts";
import { readLesson } from "./format.ts";
import { opened } from "./open.ts";

const files = import.meta.glob<string>("../../languages/*/lessons/*.md", {
  query: "?raw",
  import: "default",
  eager: true,
});

export interface LessonFile {
  id: string;
  title: string;
  source: string;
  own: boolean;
}

export interface OwnLesson {
  id: string;
  source: string;
  /** Whether it came from a teacher, whose next edition takes its place. */
  given: boolean;
}

export const areLessons = listOf(having({ id: text, source: text, given: flag }));
export const ownLessons = writing<OwnLesson[]>("own-lessons", [], areLessons);

/** It also serves for a lesson that is being edited, and cannot be read just now. */
const titleIn = (source: string) => /^\ufeff? {0,3}# (.*)/m.exec(source)?.[1].trim().slice(0, 100) ?? "…";

export const lessons = computed((): LessonFile[] => {
  const ours = Object.keys(files).flatMap((path) => {
    const id = /\/en\/lessons\/\d+-(.*)\.md$/.exec(path)?.[1];
    return id ? [{ id, source: files[path.replace("/en/", `/${language.value}/`)] ?? files[path], own: false }] : [];
  });
  const own = ownLessons.value.map(({ id, source }) => ({ id, source, own: true }));
  return [...ours, ...own].map((file) => ({ ...file, title: titleIn(file.source) }));
});

export const lessonFile = (id?: string) => lessons.value.find((file) => file.id === id);

export function addLesson(source: string, given = false): string {
  readLesson(source);
  const id = newId();
  ownLessons.value = [...ownLessons.peek(), { id, source, given }];
  return id;
}

export function editLesson(id: string, source: string): void {
  ownLessons.value = ownLessons.peek().map((each) => (each.id === id ? { ...each, source } : each));
}

export function deleteLesson(id: string): void {
  ownLessons.value = ownLessons.peek().filter((other) => other.id !== id);
}

/** Opens the panel of a lesson that a teacher gives, by its id or as Markdown. Answers to it stay. */
export async function handLesson(given: string): Promise<void> {
  let id = lessons.peek().find((file) => file.id === given || file.source === given)?.id;
  if (!id) {
    readLesson(given);
    id = ownLessons.peek().find((each) => each.given && titleIn(each.source) === titleIn(given))?.id;
    if (id) editLesson(id, given);
  }
  opened.value = { id: id ?? addLesson(given, true), shown: true };
}
