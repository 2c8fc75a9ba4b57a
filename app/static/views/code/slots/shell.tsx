/** Above every view: the question about someone else's code, and the way out of an endless loop. */
import { Lazy } from "../../../components/Lazy.tsx";
import { Notice } from "../../../components/Notice.tsx";
import { route } from "../../../shell/views.ts";
import { desk } from "../../../store/code.ts";
import { model } from "../../../store/model.ts";
import { attempt, notify } from "../../../store/notices.ts";
import { stopPython } from "../../../store/recovery.ts";
import { askAboutLink, question } from "../../../store/trust.ts";
import { t } from "../../../strings/code-status.ts";
import "../status.css";
import { stuck } from "../watchdog.ts";

route.subscribe(([view, linked]) => {
  if (view !== "code" || !linked) return;
  history.replaceState(null, "", "#code");
  try {
    askAboutLink(decodeURIComponent(linked));
  } catch {
    notify({ kind: "error", text: t("badLink") });
  }
});

// Edits that have not been trained are in no save, and would go with the tab.
addEventListener("beforeunload", (event) => {
  const { draft, typed } = desk.peek();
  if (typed && draft !== null && draft !== model.peek()?.code) event.preventDefault();
});

const loadConsent = () => import("../Consent.tsx");

export default function CodeGuards() {
  const action = { label: t("stopPython"), run: () => attempt(() => stopPython(t("stopped"))) };
  return (
    <>
      {stuck.value && (
        <div class="stuck">
          <Notice kind="warning" text={t("stuck")} action={action} />
        </div>
      )}
      {question.value && <Lazy load={loadConsent} />}
    </>
  );
}
