import { useState } from "preact/hooks";
import { Field, TextField } from "../../components/Field.tsx";
import { Form } from "../../components/Form.tsx";
import { Notice } from "../../components/Notice.tsx";
import { Card, Intro } from "../../components/Page.tsx";
import { Tabs } from "../../components/Tabs.tsx";
import { route } from "../../shell/views.ts";
import { secret } from "../../store/access.ts";
import { usePolled } from "../../store/polling.ts";
import { hasServer, teaching } from "../../store/server.ts";
import { t } from "../../strings/teach.ts";
import { Board } from "./Board.tsx";
import { HandIns } from "./HandIns.tsx";
import { Invite } from "./Invite.tsx";
import { LessonForm } from "./LessonForm.tsx";
import { Manage } from "./Manage.tsx";
import "./teach.css";
import { chosen, listClasses, makeClass, signIn } from "./teacher.ts";

const PAGES = { invite: Invite, lesson: LessonForm, board: Board, results: HandIns, manage: Manage };
const NAMES = Object.keys(PAGES) as (keyof typeof PAGES)[];
const EVERY_MS = 3000;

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

function NewClass({ refresh }: { refresh(): void }) {
  const [name, setName] = useState("");
  return (
    <Card title={t("newClass")} class="teach-narrow">
      <Form action={t("makeClass")} onSubmit={() => makeClass(name.trim() || t("usualName")).then(refresh)}>
        <TextField label={t("className")} value={name} placeholder={t("usualName")} onChange={setName} />
      </Form>
    </Card>
  );
}

function Classes() {
  const { answer: classes, problem, refresh } = usePolled(listClasses, EVERY_MS, [secret.value]);
  const trouble = problem && <Notice kind="warning" text={problem} />;
  if (!classes) return trouble;
  const open = classes.find(({ id }) => id === chosen.value) ?? classes.at(-1);
  const group = route.value[1] === "new" ? undefined : open;
  const page = NAMES.find((name) => name === route.value[1]) ?? "invite";
  const Page = PAGES[page];
  return (
    <>
      <div class="teach-top">
        {group ? <h1>{group.name}</h1> : <Intro title={t("title")} lead={t("lead")} />}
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
            <button class="quiet" onClick={() => (secret.value = null)}>
              {t("signOut")}
            </button>
          )}
        </div>
      </div>
      {trouble}
      {group && <Tabs label={t("pages")} view="teach" names={NAMES} current={page} title={t} />}
      {group ? <Page key={group.id} {...{ group, refresh }} /> : <NewClass refresh={refresh} />}
    </>
  );
}

export default function TeachView() {
  if (!hasServer.value) return <Intro title={t("title")} lead={t("noServer")} />;
  if (teaching.value === null) return null;
  return teaching.value ? <Classes /> : <SignIn />;
}
