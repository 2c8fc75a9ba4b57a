/** How far the user has come in each lesson, and what they answered. */
import { computed } from "@preact/signals";
import { explain } from "../notices.ts";
import { having, number, recordOf, text } from "../shapes.ts";
import { writing } from "../workspace/drafts.ts";
import { itemsOf, LONGEST_ANSWER, plainWords, readLesson, type Item, type Lesson, type Step } from "./format.ts";
import { opened } from "./open.ts";
import { lessonFile } from "./shelf.ts";

export interface Progress {
  /** The step that is shown, and the furthest that has been, both from 0. */
  step: number;
  reached: number;
  /** For each item: a written answer, the number of an option, or DONE. */
  marks: Record<string, string>;
}

export const DONE = "done";
export const isProgress = recordOf(having({ step: number, reached: number, marks: recordOf(text) }));
export const allProgress = writing<Record<string, Progress>>("lesson-progress", {}, isProgress);

/** A lesson with the user's work on it. What it gives follows the store. */
export class Course {
  constructor(
    readonly id: string,
    readonly lesson: Lesson,
    private readonly own: boolean,
  ) {}

  private get progress(): Progress {
    return allProgress.value[this.id] ?? { step: 0, reached: 0, marks: {} };
  }

  private keep(some: Partial<Progress>): void {
    allProgress.value = { ...allProgress.peek(), [this.id]: { ...this.progress, ...some } };
  }

  /** Our lessons keep their shape from one language to the next, and an edited one keeps most of its words. */
  private keyOf(step: Step, item: Item): string {
    return this.own
      ? `${step.title} ${item.text}`
      : `${this.lesson.steps.indexOf(step)}.${itemsOf(step).indexOf(item)}`;
  }

  get place(): number {
    return Math.min(this.progress.step, this.lesson.steps.length - 1);
  }

  get step(): Step {
    return this.lesson.steps[this.place];
  }

  goTo(step: number): void {
    this.keep({ step, reached: Math.max(step, this.progress.reached) });
  }

  markOf(step: Step, item: Item): string {
    return this.progress.marks[this.keyOf(step, item)] ?? "";
  }

  mark(step: Step, item: Item, mark: string): void {
    if (mark === this.markOf(step, item)) return;
    this.keep({ marks: { ...this.progress.marks, [this.keyOf(step, item)]: mark.slice(0, LONGEST_ANSWER) } });
  }

  isDone(step: Step): boolean {
    const seen = this.lesson.steps.indexOf(step) <= this.progress.reached;
    return itemsOf(step).length ? itemsOf(step).every((item) => this.markOf(step, item).trim()) : seen;
  }

  get done(): number {
    return this.lesson.steps.filter((step) => this.isDone(step)).length;
  }

  get answers(): { question: string; answer: string }[] {
    return this.lesson.steps.flatMap((step) =>
      itemsOf(step).flatMap((item) => {
        if (item.type === "task") return [];
        const mark = this.markOf(step, item);
        const answer = item.options.length ? plainWords(item.options[parseInt(mark)] ?? "") : mark;
        return [{ question: plainWords(item.text), answer }];
      }),
    );
  }

  startAgain(): void {
    this.keep({ step: 0, reached: 0, marks: {} });
  }
}

/** The course, or why the lesson cannot be read. Null if there is no such lesson. */
export function courseOf(id?: string): Course | string | null {
  const file = lessonFile(id);
  try {
    return file ? new Course(file.id, readLesson(file.source), file.own) : null;
  } catch (error) {
    return explain(error)!.text;
  }
}

export const openCourse = computed(() => courseOf(opened.value?.id));
