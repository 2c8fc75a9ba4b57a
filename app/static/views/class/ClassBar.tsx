/** Above every view of a pupil: the teacher's note, the connection, and handing in. Loading it starts the lesson. */
import { useState } from "preact/hooks";
import { Icon } from "../../components/Icon.tsx";
import { pupil } from "../../store/access.ts";
import { opened } from "../../store/lessons/open.ts";
import { masked } from "../../store/masking.ts";
import { openModel } from "../../store/mine.ts";
import { attempt } from "../../store/notices.ts";
import { phase } from "../../store/run.ts";
import { models } from "../../store/workspace/records.ts";
import { t } from "../../strings/class.ts";
import "./class.css";
import { canHandIn, handIn } from "./handing.ts";
import { otherText, takeGuide, takeText, waiting } from "./lesson.ts";
import { delay, dropUnsent, unsent } from "./outbox.ts";
import { classmate, lastOwn } from "./owning.ts";
import { connected } from "./reporting.ts";

function status(): string {
  if (unsent.value.length)
    return delay.value ? `${t("willRetry")} ${connected.value ? delay.value : ""}` : t("sending");
  if (!connected.value) return t("offline");
  if (classmate.value !== undefined) return t("classmates", { name: masked(classmate.value) });
  return waiting.value ? t("lessonWaits") : "";
}

export default function ClassBar() {
  const [packing, setPacking] = useState(false);
  if (!pupil.value) return null;
  const { class_name, nickname, lesson } = pupil.value.membership;
  const pack = () => {
    setPacking(true);
    void attempt(handIn).then(() => setPacking(false));
  };
  return (
    <section class="card class-bar" aria-label={t("yourClass")}>
      <div class="class-words">
        <p class="muted">
          <bdi>{class_name}</bdi> · <bdi>{nickname}</bdi> · <a href="#class">{t("notYou")}</a>
          {lesson.checkpoint && ` · ${t("fromStart")}`}
        </p>
        {lesson.note && <p class="class-note">{lesson.note}</p>}
        <p class="muted" role="status" data-testid="class-status">
          {status()}
        </p>
      </div>
      {otherText.value && phase.value === "idle" && <button onClick={() => attempt(takeText)}>{t("takeText")}</button>}
      {lesson.guide && !opened.value?.shown && <button onClick={() => attempt(takeGuide)}>{t("openGuide")}</button>}
      {classmate.value !== undefined && models.find(lastOwn.value) && (
        <button disabled={phase.value !== "idle"} onClick={() => attempt(() => openModel(lastOwn.peek()!))}>
          {t("backToMine")}
        </button>
      )}
      {delay.value && unsent.value.length > 0 && (
        <button class="quiet" onClick={dropUnsent}>
          {t("giveUp")}
        </button>
      )}
      {canHandIn() && (
        <button onClick={() => packing || pack()}>
          <Icon name="upload" /> {t("handIn")}
        </button>
      )}
    </section>
  );
}
