import { Field } from "../../components/Field.tsx";
import { Notice } from "../../components/Notice.tsx";
import { Card, Intro } from "../../components/Page.tsx";
import { saveFile } from "../../store/files.ts";
import { opened } from "../../store/lessons/open.ts";
import { courseOf } from "../../store/lessons/progress.ts";
import { deleteLesson, editLesson, type LessonFile } from "../../store/lessons/shelf.ts";
import { t } from "../../strings/learn.ts";

const SYNTAX = [
  ["# …", "syntaxTitle"],
  ["## …: …", "syntaxStep"],
  ["> …", "syntaxQuestion"],
  ["> - …", "syntaxOption"],
  ["- [ ] …", "syntaxTask"],
  ["- [ ] … {trained text=names}", "syntaxCheck"],
  ["[…](?dataset=names&preset=mini)", "syntaxSetUp"],
  ["[…](#talk)", "syntaxView"],
  ["[…](#learn/glossary/loss)", "syntaxTerm"],
  ["---", "syntaxPlan"],
] as const;

/** One of the user's own lessons. Each change is kept at once, and shows in the panel. */
export function Editor({ file: { id, title, source } }: { file: LessonFile }) {
  const course = courseOf(id);
  const remove = () => {
    if (!confirm(t("sure", { title }))) return;
    deleteLesson(id);
    location.hash = "learn";
  };
  return (
    <>
      <Intro title={t("editTitle")} lead={t("editLead")} />
      <section class="card">
        <Field label={t("source")}>
          {(control) => (
            <textarea
              {...control}
              class="lesson-source"
              rows={18}
              value={source}
              onInput={({ currentTarget }) => editLesson(id, currentTarget.value)}
            />
          )}
        </Field>
        {typeof course === "string" && <Notice kind="warning" text={course} />}
        <div class="row">
          <button class="primary" onClick={() => (opened.value = { id, shown: true })}>
            {t("preview")}
          </button>
          <button onClick={() => saveFile(`${title}.md`, source, "text/markdown")}>{t("save")}</button>
          <button onClick={remove}>{t("delete")}</button>
          <a href="#learn">{t("allLessons")}</a>
        </div>
      </section>
      <Card title={t("syntax")}>
        <dl class="glossary">
          {SYNTAX.map(([written, meaning]) => (
            <div key={meaning}>
              <dt>
                <code>{written}</code>
              </dt>
              <dd>{t(meaning)}</dd>
            </div>
          ))}
        </dl>
      </Card>
    </>
  );
}
