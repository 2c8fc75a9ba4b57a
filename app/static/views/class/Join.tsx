/** The ways into a class: with a server by a code, and without one by a lesson's link or file. */
import { signal } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";
import { TextField } from "../../components/Field.tsx";
import { FileDrop } from "../../components/FileDrop.tsx";
import { Form } from "../../components/Form.tsx";
import { Card, Intro } from "../../components/Page.tsx";
import { invited, pupil } from "../../store/access.ts";
import { attempt, report } from "../../store/notices.ts";
import { hasServer } from "../../store/server.ts";
import { t } from "../../strings/class.ts";
import { readLessonFile, readLink, type Handout } from "./handout.ts";
import { comeBack, join, takeHandout } from "./member.ts";

const LONGEST_NICKNAME = 40;

/** A lesson that has been read, and waits for a nickname. */
export const offered = signal<Handout | null>(null);

export function useLinkedLesson(packed: string | undefined): void {
  useEffect(() => {
    if (packed !== undefined) void report(async () => (offered.value = await readLink(packed)));
    return () => void (offered.value = null);
  }, [packed]);
}

function Nickname(props: { hint: string; value: string; onChange(typed: string): void }) {
  return <TextField label={t("nickname")} maxLength={LONGEST_NICKNAME} {...props} />;
}

export function Offer({ handout }: { handout: Handout }) {
  const [nickname, setNickname] = useState(pupil.peek()?.membership.nickname ?? "");
  const start = async () => {
    await takeHandout(handout, nickname);
    offered.value = null;
  };
  return (
    <>
      <Intro title={t("lessonFor", { name: handout.class_name })} lead={t("offerLead")} />
      <section class="card class-narrow">
        {handout.lesson.note && <p class="class-note">{handout.lesson.note}</p>}
        <Form action={t("start")} ready={Boolean(nickname.trim())} onSubmit={start}>
          <Nickname hint={t("sameNickname")} value={nickname} onChange={setNickname} />
        </Form>
      </section>
    </>
  );
}

export function LessonFile() {
  const open = ([file]: File[]) =>
    attempt(async () => {
      offered.value = await readLessonFile(file);
    });
  return (
    <FileDrop accept=".zip" hint={t("lessonFileHint")} onFiles={open}>
      {t("lessonFile")}
    </FileDrop>
  );
}

export function Codes() {
  const [nickname, setNickname] = useState("");
  const [personal, setPersonal] = useState("");
  const code = invited.value;
  return (
    <div class="columns">
      <Card title={t(pupil.value ? "someoneElse" : "firstTime")}>
        <Form action={t("join")} ready={Boolean(code.trim() && nickname.trim())} onSubmit={() => join(code, nickname)}>
          <TextField label={t("joinCode")} value={code} onChange={(typed) => (invited.value = typed)} />
          <Nickname hint={t("nicknameHint")} value={nickname} onChange={setNickname} />
        </Form>
        <small>{t("seenBriefly")}</small>
      </Card>
      <Card title={t("beenBefore")}>
        <Form quiet action={t("comeBack")} ready={Boolean(personal.trim())} onSubmit={() => comeBack(personal)}>
          <TextField label={t("personalCode")} hint={t("comeBackHint")} value={personal} onChange={setPersonal} />
        </Form>
      </Card>
    </div>
  );
}

export function Join() {
  return (
    <>
      <Intro title={t("joinTitle")} lead={t(hasServer.value ? "joinLead" : "noServer")} />
      {hasServer.value ? <Codes /> : <LessonFile />}
      <p class="row">
        <a href="#train">{t("alone")}</a> · <a href="#teach">{t("iTeach")}</a>
      </p>
    </>
  );
}
