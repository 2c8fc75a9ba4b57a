import { useEffect, useState } from "preact/hooks";
import { Field, TextField } from "../../components/Field.tsx";
import { useDrop } from "../../components/FileDrop.tsx";
import { Form } from "../../components/Form.tsx";
import { Notice } from "../../components/Notice.tsx";
import { Card, Intro } from "../../components/Page.tsx";
import { Tabs } from "../../components/Tabs.tsx";
import { goAfter, route } from "../../shell/views.ts";
import { secret } from "../../store/access.ts";
import { classMasking } from "../../store/masking.ts";
import { usePolled } from "../../store/polling.ts";
import { hasServer, serverFound, teaching } from "../../store/server.ts";
import { commonWorkspace, WORKSPACE } from "../../store/workspace/place.ts";
import { t } from "../../strings/teach.ts";
import { teachHere } from "../class/lockers.ts";
import { Answers } from "./Answers.tsx";
import { Board } from "./Board.tsx";
import { Collect } from "./Collect.tsx";
import { collect } from "./collecting.ts";
import { HandIns } from "./HandIns.tsx";
import { HandOut } from "./HandOut.tsx";
import { Invite } from "./Invite.tsx";
import { LessonForm } from "./LessonForm.tsx";
import { arrivals, local } from "./local.ts";
import { Manage } from "./Manage.tsx";
import type { Room } from "./register.ts";
import "./teach.css";
import { chosen, openClass, served, signIn, signOut } from "./teacher.ts";

const LATER = { board: Board, answers: Answers, results: HandIns, manage: Manage };
const SERVED_PAGES = { invite: Invite, lesson: LessonForm, ...LATER };
/** With no server the invitation holds the lesson, so that comes first. */
const LOCAL_PAGES = { lesson: LessonForm, invite: HandOut, ...LATER };
const EVERY_MS = 3000;
const LONGEST_NAME = 80;

function SignIn() {
  const [typed, setTyped] = useState("");
  return (
    <>
      <Intro title={t("title")} lead={t("signInLead")} />
      <section class="card teach-narrow">
        <Form action={t("signIn")} ready={Boolean(typed.trim())} onSubmit={() => signIn(typed.trim())}>
          <Field label={t("secret")} hint={t("secretHint")}>
            {(control) => (
              <input
                {...control}
                type="password"
                value={typed}
                onInput={({ currentTarget }) => setTyped(currentTarget.value)}
              />
            )}
          </Field>
        </Form>
      </section>
    </>
  );
}

function NewClass({ register, refresh }: Omit<Room, "group">) {
  const [name, setName] = useState("");
  const make = async () => {
    chosen.value = await register.makeClass(name.trim() || t("usualName"));
    await refresh();
  };
  return (
    <Card title={t("newClass")} class="teach-narrow">
      <Form action={t("makeClass")} onSubmit={() => goAfter("teach", make)}>
        <TextField
          label={t("className")}
          value={name}
          placeholder={t("usualName")}
          maxLength={LONGEST_NAME}
          onChange={setName}
        />
      </Form>
    </Card>
  );
}

function Classes({ register }: Pick<Room, "register">) {
  const { answer: classes, problem, refresh } = usePolled(register.classes, EVERY_MS, [secret.value, arrivals.value]);
  const open = classes?.find(({ id }) => id === chosen.value) ?? classes?.at(-1);
  // A pupil who only looks in on a static site does not make the laptop a teacher's.
  const teaches = register === served || open !== undefined;
  useEffect(() => void (teaches && teachHere()), [teaches]);
  useEffect(() => {
    [openClass.value, classMasking.value] = [open ?? null, open ? open.lesson.mask !== false : null];
    return () => void ([openClass.value, classMasking.value] = [null, null]);
  }, [JSON.stringify(open)]);
  const trouble = problem && <Notice kind="warning" text={problem} />;
  if (!classes) return trouble;
  const group = route.value[1] === "new" ? undefined : open;
  const pages = register === local ? LOCAL_PAGES : SERVED_PAGES;
  const names = Object.keys(pages) as (keyof typeof pages)[];
  const page = names.find((name) => name === route.value[1]) ?? names[0];
  const Page = pages[page];
  return (
    <>
      <div class="teach-top">
        {group ? (
          <h1>{group.name}</h1>
        ) : (
          <Intro title={t("title")} lead={t(register === local ? "noServer" : "lead")} />
        )}
        <div class="row">
          {group && classes.length > 1 && (
            <select
              aria-label={t("whichClass")}
              value={group.id}
              onChange={(event) => (chosen.value = event.currentTarget.value)}
            >
              {classes.map(({ id, name }) => (
                <option key={id} value={id}>
                  {name}
                </option>
              ))}
            </select>
          )}
          {open && (
            <a class="button quiet" href={group ? "#teach/new" : "#teach"}>
              {t(group ? "newClass" : "back")}
            </a>
          )}
          {secret.value && (
            <button class="quiet" onClick={signOut}>
              {t("signOut")}
            </button>
          )}
        </div>
      </div>
      {trouble}
      {group && <Tabs label={t("pages")} view="teach" names={names} current={page} title={t} />}
      {group ? <Page key={group.id} {...{ register, group, refresh }} /> : <NewClass {...{ register, refresh }} />}
      {!open && register === local && <Collect />}
    </>
  );
}

/** Hand-ins can be dropped anywhere on it. */
function WithoutServer() {
  const [handlers] = useDrop(collect);
  const onDrop = (event: DragEvent) => event.defaultPrevented || handlers.onDrop(event);
  return (
    <div class="stack teach-drop" onDragOver={handlers.onDragOver} onDrop={onDrop}>
      <Classes register={local} />
    </div>
  );
}

/** The tab is a pupil's, and a teacher's classes are not in a pupil's workspace. */
function ChangeOver() {
  useEffect(() => void (hasServer.value && teachHere()), []);
  return (
    <>
      <Intro title={t("title")} lead={t("pupilsTab")} />
      <Form action={t("teachHere")} onSubmit={teachHere} />
    </>
  );
}

export default function TeachView() {
  const [asked, setAsked] = useState(false);
  useEffect(() => void serverFound.then(() => setAsked(true)), []);
  if (hasServer.value ? teaching.value === null : !asked) return null;
  if (hasServer.value && !teaching.value) return <SignIn />;
  if (WORKSPACE !== commonWorkspace()) return <ChangeOver />;
  return hasServer.value ? <Classes register={served} /> : <WithoutServer />;
}
