/** A lesson on paper: the pupil's worksheet and the teacher's plan. */
import type { ComponentChildren } from "preact";
import { Fragment } from "preact";
import { itemsOf, type Lesson, type Step } from "../../store/lessons/format.ts";
import { t } from "../../strings/learn.ts";
import { Prose } from "./Prose.tsx";

const headingOf = ({ kind, title }: Step) => (kind ? `${kind}: ${title}` : title);

function Sheet({ lesson, kind, children }: { lesson: Lesson; kind: string; children: ComponentChildren }) {
  return (
    <>
      <div class="row">
        <button class="primary" onClick={() => print()}>
          {t("print")}
        </button>
        <a href="#learn">{t("allLessons")}</a>
      </div>
      <article class="card sheet lesson-text">
        <h1>
          {lesson.title} <small>{kind}</small>
        </h1>
        {children}
      </article>
    </>
  );
}

export function Worksheet({ lesson }: { lesson: Lesson }) {
  return (
    <Sheet lesson={lesson} kind={t("worksheet")}>
      <p class="ruled">{t("name")}</p>
      {lesson.steps.map((step, n) => (
        <section key={n} class="lesson-text">
          <h2>
            {n + 1}. {headingOf(step)}
          </h2>
          {step.parts.map((part, n) =>
            part.type === "prose" ? (
              <Prose key={n} lesson={lesson} of={[part.token]} paper />
            ) : (
              <Fragment key={n}>
                <p class={part.type === "task" ? "box" : "put"}>
                  <Prose lesson={lesson} of={part.text} paper />
                </p>
                {part.type === "question" &&
                  (part.options.length ? part.options : ["", ""]).map((option, n) => (
                    <p key={n} class={option ? "box round" : "ruled"}>
                      <Prose lesson={lesson} of={option} paper />
                    </p>
                  ))}
              </Fragment>
            ),
          )}
        </section>
      ))}
    </Sheet>
  );
}

export function Plan({ lesson }: { lesson: Lesson }) {
  return (
    <Sheet lesson={lesson} kind={t("plan")}>
      <Prose lesson={lesson} of={lesson.summary} paper />
      <h2>{t("steps")}</h2>
      <ol>
        {lesson.steps.map((step, n) => (
          <li key={n}>
            <b>{headingOf(step)}</b>
            {itemsOf(step).map(({ text }, n) => (
              <p key={n}>
                <Prose lesson={lesson} of={text} paper />
              </p>
            ))}
          </li>
        ))}
      </ol>
      <Prose lesson={lesson} of={lesson.plan} paper />
    </Sheet>
  );
}
