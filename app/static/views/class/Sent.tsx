import { Card } from "../../components/Page.tsx";
import { t } from "../../strings/class.ts";
import { sent } from "./reporting.ts";

export function Sent() {
  const lines = Object.entries(sent.value ?? {}).map(([name, value]) => `${name}: ${JSON.stringify(value)}`);
  return (
    <Card title={t("sent")}>
      <p>{t("sentHint")}</p>
      <pre class="class-report" role="group" aria-label={t("lastReport")} tabIndex={0}>
        {lines.join("\n")}
      </pre>
      <p>{t("filesSeen")}</p>
    </Card>
  );
}
