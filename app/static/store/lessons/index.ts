/** What a class needs of lessons: to list them, to hand one to a pupil, and to read the pupil's work. */
import { computed } from "@preact/signals";
import { having } from "../shapes.ts";
import { allProgress, Course, isProgress, openCourse, type Progress } from "./progress.ts";
import { areLessons, lessons, ownLessons, type OwnLesson } from "./shelf.ts";

export { LONGEST_LESSON } from "./format.ts";
export { handLesson, type LessonFile } from "./shelf.ts";

export const listLessons = async () => lessons.value;

/** On the lesson that was opened last. */
export const lessonWork = computed(() => {
  const course = openCourse.value;
  if (!(course instanceof Course)) return null;
  const { id, lesson, done, answers } = course;
  return { id, title: lesson.title, done, steps: lesson.steps.length, answers };
});

export const keptLessons = () => ({ own: ownLessons.peek(), progress: allProgress.peek() });

/** Adds what `keptLessons` gave to what is here. Anything else is passed over. */
export function restoreLessons(kept: unknown): void {
  if (!having({ own: areLessons, progress: isProgress })(kept)) return;
  const { own, progress } = kept as { own: OwnLesson[]; progress: Record<string, Progress> };
  ownLessons.value = [...ownLessons.peek().filter(({ id }) => !own.some((other) => other.id === id)), ...own];
  allProgress.value = { ...allProgress.peek(), ...progress };
}
