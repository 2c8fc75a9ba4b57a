import { Card } from "../../components/Page.tsx";
import { Table } from "../../components/Table.tsx";
import { t } from "../../strings/compare.ts";
import { drawn } from "./drawn.ts";
import { differences } from "./facts.ts";
import { RunKey } from "./Overlay.tsx";

export function Differences() {
  const rows = differences(drawn.value.map(({ run }) => run));
  return (
    <Card title={t("differences")}>
      {rows.length ? (
        <Table
          class="run-table differences"
          label={t("differences")}
          head={[t("setting"), ...drawn.value.map((each) => <RunKey {...each} />)]}
          rows={rows.map(({ label, values }) => [label, ...values])}
        />
      ) : (
        <p class="muted">{t(drawn.value.length < 2 ? "tickTwo" : "alike")}</p>
      )}
    </Card>
  );
}
