import { CheckField } from "../../components/Field.tsx";
import { FileButton } from "../../components/FileDrop.tsx";
import { Fold } from "../../components/Fold.tsx";
import { readFile } from "../../store/files.ts";
import { LONGEST_LESSON } from "../../store/lessons/format.ts";
import { allProgress, Course, courseOf } from "../../store/lessons/progress.ts";
import { addLesson, lessons, type LessonFile } from "../../store/lessons/shelf.ts";
import { classMasking, masking, wantsMasking } from "../../store/masking.ts";
import { attempt } from "../../store/notices.ts";
import { t } from "../../strings/learn.ts";
import { Prose } from "./Prose.tsx";

async function edit({ id, source, own }: LessonFile): Promise<void> {
  const copy = () => addLesson(source.replace(/^# (.*)/m, (_, title) => `# ${t("copyOf", { title })}`));
  location.hash = `learn/${own ? id : copy()}/edit`;
}

async function openFile([file]: File[]): Promise<void> {
  const { content } = await readFile(file, 4 * LONGEST_LESSON);
  location.hash = `learn/${addLesson(new TextDecoder().decode(content))}`;
}

function LessonCard({ file, number }: { file: LessonFile; number: number }) {
  const { id, title, own } = file;
  const course = courseOf(id);
  const begun = course instanceof Course && id in allProgress.value && (course.done > 0 || course.place > 0);
  return (
    <li class="card" aria-label={title}>
      <h2>{own ? title : `${number}. ${title}`}</h2>
      <div class="lesson-text muted">
        {course instanceof Course ? <Prose lesson={course.lesson} of={course.lesson.summary} paper /> : course}
      </div>
      <div class="row">
        <a class="button primary" href={`#learn/${id}`}>
          {t(begun ? "carryOn" : "start")}
        </a>
        {begun && (
          <>
            <small>{t("progress", { done: course.done, count: course.lesson.steps.length })}</small>
            <button class="quiet" onClick={() => confirm(t("sureAgain")) && course.startAgain()}>
              {t("again")}
            </button>
          </>
        )}
      </div>
      <div class="row for-teachers">
        <a href={`#learn/${id}/plan`}>{t("plan")}</a>
        <a href={`#learn/${id}/worksheet`}>{t("worksheet")}</a>
        <button class="quiet" onClick={() => attempt(() => edit(file))}>
          {t(own ? "edit" : "copy")}
        </button>
      </div>
    </li>
  );
}

export function LessonList() {
  return (
    <>
      <ul class="lesson-list">
        {lessons.value.map((file, n) => (
          <LessonCard key={file.id} file={file} number={n + 1} />
        ))}
      </ul>
      <section class="card more">
        <Fold title={t("forTeachers")}>
          <div class="row">
            <FileButton accept=".md,.markdown,.txt" onFiles={(files) => attempt(() => openFile(files))}>
              {t("openFile")}
            </FileButton>
          </div>
          <CheckField
            label={t("masking")}
            hint={t(classMasking.value === null ? "maskingHint" : "maskingInClass")}
            disabled={classMasking.value !== null}
            value={masking.value}
            onChange={(wanted) => (wantsMasking.value = wanted)}
          />
        </Fold>
      </section>
    </>
  );
}
