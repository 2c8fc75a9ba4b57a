/** The open lesson, one step at a time, beside whichever view is shown. */
import { useEffect, useId, useRef, useState } from "preact/hooks";
import { Icon } from "../../components/Icon.tsx";
import { Notice } from "../../components/Notice.tsx";
import { LONGEST_ANSWER, type Question, type Task } from "../../store/lessons/format.ts";
import { opened } from "../../store/lessons/open.ts";
import { Course, DONE, openCourse } from "../../store/lessons/progress.ts";
import { t } from "../../strings/learn.ts";
import "./panel.css";
import { Prose } from "./Prose.tsx";
import { watch } from "./watching.ts";

function close(): void {
  opened.value = { ...opened.peek()!, shown: false };
  document.querySelector("main")?.focus({ preventScroll: true });
}

function TaskLine({ course, task }: { course: Course; task: Task }) {
  const [id, done] = [useId(), course.markOf(course.step, task) === DONE];
  const tick = () => course.mark(course.step, task, done ? "" : DONE);
  return (
    <div class={`task ${done ? "done" : ""}`}>
      {task.check ? (
        <span class="tick" role="img" aria-label={t(done ? "done" : "toDo")} />
      ) : (
        <input type="checkbox" checked={done} aria-labelledby={id} onChange={tick} />
      )}
      <div id={id}>
        <Prose lesson={course.lesson} of={task.text} />
      </div>
    </div>
  );
}

function Asked({ course, question }: { course: Course; question: Question }) {
  const [id, { lesson, step }] = [useId(), course];
  const mark = course.markOf(step, question);
  return (
    <fieldset class="asked">
      <legend id={id}>
        <Prose lesson={lesson} of={question.text} />
      </legend>
      {question.options.map((option, n) => (
        <label key={n} class="check">
          <input
            type="radio"
            name={id}
            checked={mark === `${n}`}
            onChange={() => course.mark(step, question, `${n}`)}
          />
          <span>
            <Prose lesson={lesson} of={option} paper />
          </span>
        </label>
      ))}
      {question.options.length === 0 && (
        <textarea
          rows={3}
          maxLength={LONGEST_ANSWER}
          aria-labelledby={id}
          value={mark}
          onInput={({ currentTarget }) => course.mark(step, question, currentTarget.value)}
        />
      )}
    </fieldset>
  );
}

function Steps({ course }: { course: Course }) {
  const { lesson, step, place, done } = course;
  const [heading, before] = [useRef<HTMLHeadingElement>(null), useRef(place)];
  useEffect(() => watch(course), [course, place]);
  useEffect(() => {
    if (before.current !== place) heading.current?.focus();
    before.current = place;
  }, [place]);
  const [count, last] = [lesson.steps.length, place === lesson.steps.length - 1];
  return (
    <>
      <ol class="lesson-parts" aria-label={t("steps")}>
        {lesson.steps.map((each, n) => (
          <li key={n}>
            <button
              class={course.isDone(each) ? "done" : ""}
              aria-current={n === place ? "step" : undefined}
              aria-label={t(course.isDone(each) ? "stepDone" : "stepToDo", { number: n + 1, title: each.title })}
              onClick={() => course.goTo(n)}
            >
              {n + 1}
            </button>
          </li>
        ))}
      </ol>
      <div
        key={`${course.id} ${place}`}
        class="lesson-part lesson-text"
        tabIndex={0}
        role="group"
        aria-label={step.title}
      >
        <h3 ref={heading} tabIndex={-1}>
          {step.kind && <span class="chip">{step.kind}</span>} {step.title}
        </h3>
        {step.parts.map((part, n) => {
          if (part.type === "task") return <TaskLine key={n} course={course} task={part} />;
          if (part.type === "question") return <Asked key={n} course={course} question={part} />;
          return <Prose key={n} lesson={lesson} of={[part.token]} />;
        })}
      </div>
      <div class="row turning">
        <button disabled={place === 0} onClick={() => course.goTo(place - 1)}>
          {t("back")}
        </button>
        <small role="status">{done === count ? t("allDone") : t("progress", { done, count })}</small>
        <button class={course.isDone(step) ? "primary" : ""} onClick={last ? close : () => course.goTo(place + 1)}>
          {t(last ? "finish" : "next")}
        </button>
      </div>
    </>
  );
}

export default function Panel() {
  const [folded, setFolded] = useState(false);
  const course = openCourse.value;
  if (course === null) return null;
  return (
    <aside class={`lesson-panel ${folded ? "folded" : ""}`} aria-label={t("lesson")} tabIndex={-1}>
      <div class="lesson-head">
        <h2>{course instanceof Course ? course.lesson.title : t("lesson")}</h2>
        <button class="quiet folding" onClick={() => setFolded(!folded)}>
          {t(folded ? "unfold" : "fold")}
        </button>
        <button class="quiet icon-only" aria-label={t("close")} onClick={close}>
          <Icon name="close" />
        </button>
      </div>
      {course instanceof Course ? <Steps course={course} /> : <Notice kind="warning" text={course} />}
    </aside>
  );
}
