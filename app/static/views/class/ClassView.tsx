import { Form } from "../../components/Form.tsx";
import { Icon } from "../../components/Icon.tsx";
import { Notice } from "../../components/Notice.tsx";
import { Card, Intro } from "../../components/Page.tsx";
import { invited, pupil, type Pupil } from "../../store/access.ts";
import { attempt } from "../../store/notices.ts";
import { t } from "../../strings/class.ts";
import "./class.css";
import { Work } from "./Files.tsx";
import { Join } from "./Join.tsx";
import { takeSettings, takeText } from "./lesson.ts";
import { leave } from "./member.ts";
import { dropUnsent, unsent } from "./outbox.ts";
import { Sent } from "./Sent.tsx";

async function leaveIfSure(): Promise<void> {
  const code = pupil.peek()!.personal_code;
  if (!confirm(t("sureLeave", { code }) + (unsent.peek().length ? ` ${t("unsentLost")}` : ""))) return;
  await dropUnsent();
  await leave();
}

async function resetLesson(): Promise<void> {
  takeSettings();
  await takeText();
  location.hash = "train";
}

function Member({ membership, personal_code }: Pupil) {
  const { dataset, settings } = membership.lesson;
  const leaving = { label: t("leave"), run: () => attempt(leaveIfSure) };
  return (
    <>
      <Intro title={t("welcome", { name: membership.nickname })} lead={t("memberLead")} />
      {invited.value && <Notice kind="warning" text={t("alreadyIn")} action={leaving} />}
      <div class="columns">
        <Card title={t("personalCode")}>
          <p class="class-code" data-testid="personal-code">
            {personal_code}
          </p>
          <p>{t("writeDown")}</p>
        </Card>
        <Card title={t("lesson")}>
          <p>{t("lessonHint")}</p>
          <div class="row">
            <a class="button primary large" href="#train">
              {t("toLesson")} <Icon name="arrow" />
            </a>
          </div>
          {(dataset || Object.keys(settings).length > 0) && (
            <Form quiet action={t("resetLesson")} onSubmit={resetLesson} />
          )}
        </Card>
      </div>
      <Work />
      <Sent />
      <Card title={t("sharedLaptop")}>
        <p>{t("leaveHint")}</p>
        <Form quiet action={t("leave")} onSubmit={leaveIfSure} />
      </Card>
    </>
  );
}

export default function ClassView() {
  return pupil.value ? <Member key={pupil.value.token} {...pupil.value} /> : <Join />;
}
