import { useEffect, useState } from "preact/hooks";
import { Intro } from "../../components/Page.tsx";
import { Unreadable } from "../../components/Unreadable.tsx";
import { attempt } from "../../store/notices.ts";
import { runs } from "../../store/workspace/records.ts";
import { t } from "../../strings/compare.ts";
import { t as shellText } from "../../strings/shell.ts";
import "./compare.css";
import { Differences } from "./Differences.tsx";
import { Overlay } from "./Overlay.tsx";
import { RunTable } from "./RunTable.tsx";

export default function CompareView() {
  const [loaded, setLoaded] = useState(false);
  useEffect(() => void runs.ready.then(() => setLoaded(true)), []);
  return (
    <>
      <Intro title={t("title")} lead={t("lead")} />
      <Unreadable ids={runs.unreadable.value} remove={(id) => attempt(() => runs.remove(id))} />
      {runs.entries.value.length > 0 ? (
        <>
          <Overlay />
          <Differences />
          <RunTable />
        </>
      ) : (
        loaded && (
          <section class="card empty">
            <h2>{t("none")}</h2>
            <p>{t("noneHint")}</p>
            <a class="button primary" href="#train">
              {shellText("toTrain")}
            </a>
          </section>
        )
      )}
    </>
  );
}
