import { Card } from "../../components/Page.tsx";
import { t } from "../../strings/compare.ts";
import { drawn } from "./drawn.ts";
import { differences } from "./facts.ts";
import { RunKey } from "./Overlay.tsx";

export function Differences() {
  const rows = differences(drawn.value.map(({ run }) => run));
  return (
    <Card title={t("differences")}>
      {rows.length ? (
        <div class="scroll run-table" role="group" aria-label={t("differences")} tabIndex={0}>
          <table>
            <thead>
              <tr>
                <th scope="col">{t("setting")}</th>
                {drawn.value.map((each) => (
                  <th key={each.run.id} scope="col">
                    <RunKey {...each} />
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {rows.map(({ name, label, values }) => (
                <tr key={name}>
                  <th scope="row">{label}</th>
                  {values.map((value, i) => (
                    <td key={i}>{value}</td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      ) : (
        <p class="muted">{t(drawn.value.length < 2 ? "tickTwo" : "alike")}</p>
      )}
    </Card>
  );
}
