/** Above every view: the question about someone else's code, and the way out of an endless loop. */
import { Lazy } from "../../../components/Lazy.tsx";
import { Notice } from "../../../components/Notice.tsx";
import { route } from "../../../shell/views.ts";
import { reading } from "../../../store/data.ts";
import { attempt, notify } from "../../../store/notices.ts";
import { stopPython } from "../../../store/recovery.ts";
import { askAboutLink, question } from "../../../store/trust.ts";
import { t } from "../../../strings/code-status.ts";
import "../status.css";
import { stuck } from "../watchdog.ts";

route.subscribe(([view, code, loop]) => {
  if (view !== "code" || !(code || loop)) return;
  history.replaceState(null, "", "#code");
  try {
    askAboutLink({ code: decodeURIComponent(code) || null, loop: decodeURIComponent(loop ?? "") || null });
  } catch {
    notify({ kind: "error", text: t("badLink") });
  }
});

const loadConsent = () => import("../Consent.tsx");

export default function CodeGuards() {
  const action = { label: t("stopPython"), run: () => attempt(() => stopPython(t("stopped"))) };
  return (
    <>
      {stuck.value && (
        <div class="stuck">
          <Notice kind="warning" text={t(reading.value ? "stuckReading" : "stuck")} action={action} />
        </div>
      )}
      {question.value && <Lazy load={loadConsent} />}
    </>
  );
}
