/** With no server, a lesson goes out as a link, a QR code of that link, or a file. */
import { useEffect, useState } from "preact/hooks";
import { CopyField } from "../../components/CopyField.tsx";
import { Form } from "../../components/Form.tsx";
import { Card } from "../../components/Page.tsx";
import { saveFile } from "../../store/files.ts";
import { report } from "../../store/notices.ts";
import { call } from "../../store/python.ts";
import { t } from "../../strings/teach.ts";
import { fileFor, linkFor } from "../class/handout.ts";
import { handoutOf } from "./local.ts";
import { Projected } from "./Projected.tsx";
import type { Room } from "./register.ts";

/** A longer link makes a code too fine to scan from a projector. */
const LONGEST_IN_QR = 1200;

export function HandOut({ group }: Room) {
  const [ways, setWays] = useState<{ link?: string; qr?: string }>();
  useEffect(() => {
    let current = true;
    const show = (found: typeof ways) => current && setWays(found);
    void report(async () => {
      const handout = await handoutOf(group);
      if (Object.keys(handout.files).length) return show({});
      const link = await linkFor(handout);
      show({ link });
      if (link.length <= LONGEST_IN_QR) show({ link, qr: await call("classroom.qr_code", { link }) });
    });
    return () => (current = false);
  }, [JSON.stringify([group.name, group.lesson])]);
  if (!ways) return null;
  const { link, qr } = ways;
  const save = async () =>
    saveFile(`${group.name}.lesson.zip`, await fileFor(await handoutOf(group)), "application/zip");
  return (
    <div class="columns">
      {qr && (
        <Projected tools={<strong>{t("scanLesson")}</strong>}>
          <section class="card board invitation handout">
            <img src={qr} alt={t("lessonQr")} />
          </section>
        </Projected>
      )}
      <div class="stack">
        <Card title={t("asLink")}>
          {link ? (
            <>
              <CopyField label={t("lessonLink")} hint={t("lessonLinkHint")} action={t("copy")} address={link} />
              {link.length > LONGEST_IN_QR && <p>{t("noQr")}</p>}
              <a href={link} target="_blank" rel="noopener">
                {t("tryIt")}
              </a>
            </>
          ) : (
            <p>{t("noLink")}</p>
          )}
        </Card>
        <Card title={t("asFile")}>
          <p>{t("asFileHint", { address: location.host + location.pathname })}</p>
          <Form quiet={Boolean(link)} action={t("saveLesson")} onSubmit={save} />
        </Card>
      </div>
    </div>
  );
}
