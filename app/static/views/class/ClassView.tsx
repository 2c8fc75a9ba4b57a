import { Form } from "../../components/Form.tsx";
import { Icon } from "../../components/Icon.tsx";
import { Card, Intro } from "../../components/Page.tsx";
import { Slot } from "../../components/Slot.tsx";
import { route } from "../../shell/views.ts";
import { pupil, type Pupil } from "../../store/access.ts";
import { phase } from "../../store/run.ts";
import { hasServer } from "../../store/server.ts";
import { t } from "../../strings/class.ts";
import "./class.css";
import { Work } from "./Files.tsx";
import { Codes, Join, LessonFile, Offer, offered, useLinkedLesson } from "./Join.tsx";
import { takeSettings, takeText } from "./lesson.ts";
import { openLocker } from "./lockers.ts";
import { leave, personalCode, token } from "./member.ts";
import { dropUnsent, unsent } from "./outbox.ts";
import { Sent } from "./Sent.tsx";
import { sendSheets } from "./sheets.ts";

async function leaveIfSure(erase: boolean): Promise<void> {
  const code = personalCode.peek();
  const back = code ? t("sureLeave", { code }) : t(token.peek() ? "sureLeaveRenewed" : "sureShut");
  if (!confirm((erase ? t("sureWipe") : back) + (unsent.peek().length ? ` ${t("unsentLost")}` : ""))) return;
  await dropUnsent();
  await sendSheets();
  await leave(erase);
}

function Leaving({ nickname }: { nickname: string }) {
  return (
    <Card title={t("sharedLaptop")}>
      <p>{t("leaveHint", { name: nickname })}</p>
      <div class="row">
        <Form quiet action={t("leave")} onSubmit={() => leaveIfSure(false)} />
        <Form quiet action={t("wipe")} ready={phase.value === "idle"} onSubmit={() => leaveIfSure(true)} />
      </div>
    </Card>
  );
}

async function resetLesson(): Promise<void> {
  takeSettings();
  await takeText();
  location.hash = "train";
}

function PersonalCode() {
  return (
    <Card title={t("personalCode")}>
      {personalCode.value && (
        <p class="class-code" data-testid="personal-code">
          {personalCode.value}
        </p>
      )}
      <p>{t(personalCode.value ? "writeDown" : "codeRenewed")}</p>
    </Card>
  );
}

function Member({ token, membership: { nickname, lesson } }: Pupil) {
  return (
    <>
      <Intro title={t("welcome", { name: nickname })} lead={t(token ? "memberLead" : "handInByFile")} />
      <div class="columns">
        {token && <PersonalCode />}
        <Card title={t("lesson")}>
          <p>{t("lessonHint")}</p>
          <div class="row">
            <a class="button primary large" href="#train">
              {t("toLesson")} <Icon name="arrow" />
            </a>
          </div>
          {(lesson.dataset || Object.keys(lesson.settings).length > 0) && (
            <Form quiet action={t("resetLesson")} onSubmit={resetLesson} />
          )}
        </Card>
        {!token && <LessonFile />}
      </div>
      {hasServer.value && <Codes />}
      {token && (
        <>
          <Work />
          <Slot name="class-member" />
          <Sent />
        </>
      )}
    </>
  );
}

export default function ClassView() {
  useLinkedLesson(route.value[1] === "lesson" ? route.value[2] : undefined);
  const nickname = pupil.value?.membership.nickname ?? openLocker()?.nickname;
  if (offered.value) return <Offer handout={offered.value} />;
  return (
    <>
      {pupil.value ? <Member key={pupil.value.token} {...pupil.value} /> : <Join />}
      {nickname !== undefined && <Leaving nickname={nickname} />}
    </>
  );
}
