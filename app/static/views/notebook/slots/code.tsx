/** Under the Python view: the way to the notebook. */
import { Card } from "../../../components/Page.tsx";
import { t } from "../../../strings/code-status.ts";

export default function ToNotebook() {
  return (
    <Card title={t("notebook")}>
      <p class="muted">
        {t("notebookLead")} <a href="#notebook">{t("toNotebook")}</a>
      </p>
    </Card>
  );
}
