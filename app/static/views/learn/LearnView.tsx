/** #learn lists the lessons and #learn/ID starts one. After the id may come /plan, /worksheet or /edit. */
import { useEffect } from "preact/hooks";
import { Notice } from "../../components/Notice.tsx";
import { Intro } from "../../components/Page.tsx";
import { Tabs } from "../../components/Tabs.tsx";
import { route } from "../../shell/views.ts";
import { Course, courseOf } from "../../store/lessons/progress.ts";
import { handLesson, lessonFile } from "../../store/lessons/shelf.ts";
import { t } from "../../strings/learn.ts";
import { Editor } from "./Editor.tsx";
import { GlossaryPage } from "./GlossaryPage.tsx";
import "./learn.css";
import { LessonList } from "./LessonList.tsx";
import "./panel.css";
import { Plan, Worksheet } from "./Sheets.tsx";

const PAGES = ["lessons", "glossary"] as const;

export default function LearnView() {
  const [, name, part] = route.value;
  const [file, course] = [lessonFile(name), courseOf(name)];
  const starting = course instanceof Course && !part;
  useEffect(() => {
    scrollTo(0, 0);
    if (starting) void handLesson(name).then(() => location.replace("#train"));
  }, [name, part]);
  if (starting) return null;
  if (file?.own && part === "edit") return <Editor file={file} />;
  if (course instanceof Course && part === "plan") return <Plan lesson={course.lesson} />;
  if (course instanceof Course && part === "worksheet") return <Worksheet lesson={course.lesson} />;
  const page = PAGES.find((each) => each === name);
  return (
    <>
      <Intro title={t("title")} lead={t("lead")} />
      <Tabs label={t("pages")} view="learn" names={PAGES} current={page ?? "lessons"} title={t} />
      {name && !page && <Notice kind="warning" text={typeof course === "string" ? course : t("missing")} />}
      {page === "glossary" ? <GlossaryPage /> : <LessonList />}
    </>
  );
}
