import { useEffect, useState } from "preact/hooks";
import { Notice } from "../../components/Notice.tsx";
import { Intro } from "../../components/Page.tsx";
import { Unreadable } from "../../components/Unreadable.tsx";
import { forget, loadRuns, runs, unreadableRuns, unstored } from "../../store/kept.ts";
import { t } from "../../strings/compare.ts";
import { t as shellText } from "../../strings/shell.ts";
import "./compare.css";
import { Differences } from "./Differences.tsx";
import { Overlay } from "./Overlay.tsx";
import { RunTable } from "./RunTable.tsx";

export default function CompareView() {
  const [loaded, setLoaded] = useState(false);
  useEffect(() => void loadRuns().then(() => setLoaded(true)), []);
  return (
    <>
      <Intro title={t("title")} lead={t("lead")} />
      {unstored.value && <Notice kind="warning" text={t("unstored")} />}
      <Unreadable ids={unreadableRuns.value} remove={forget} />
      {runs.value.length > 0 ? (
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
