import { useState } from "preact/hooks";
import { TextField } from "../../components/Field.tsx";
import { Form } from "../../components/Form.tsx";
import { Card, Intro } from "../../components/Page.tsx";
import { invited } from "../../store/access.ts";
import { hasServer } from "../../store/server.ts";
import { t } from "../../strings/class.ts";
import { comeBack, join } from "./member.ts";

export function Join() {
  const [nickname, setNickname] = useState("");
  const [personal, setPersonal] = useState("");
  const code = invited.value;
  if (!hasServer.value) return <Intro title={t("joinTitle")} lead={t("noServer")} />;
  return (
    <>
      <Intro title={t("joinTitle")} lead={t("joinLead")} />
      <div class="columns">
        <Card title={t("firstTime")}>
          <Form
            action={t("join")}
            ready={Boolean(code.trim() && nickname.trim())}
            onSubmit={() => join(code, nickname)}
          >
            <TextField label={t("joinCode")} value={code} onChange={(typed) => (invited.value = typed)} />
            <TextField label={t("nickname")} hint={t("nicknameHint")} value={nickname} onChange={setNickname} />
          </Form>
          <small>{t("seenBriefly")}</small>
        </Card>
        <Card title={t("beenBefore")}>
          <Form quiet action={t("comeBack")} ready={Boolean(personal.trim())} onSubmit={() => comeBack(personal)}>
            <TextField label={t("personalCode")} hint={t("comeBackHint")} value={personal} onChange={setPersonal} />
          </Form>
        </Card>
      </div>
      <p class="row">
        <a href="#train">{t("alone")}</a> · <a href="#teach">{t("iTeach")}</a>
      </p>
    </>
  );
}
