import { useRef } from "preact/hooks";
import { Chart } from "../../components/Chart.tsx";
import { SelectField } from "../../components/Field.tsx";
import { Icon } from "../../components/Icon.tsx";
import { Notice } from "../../components/Notice.tsx";
import { Card } from "../../components/Page.tsx";
import type { Run } from "../../store/workspace/records.ts";
import { attempt } from "../../store/notices.ts";
import { t } from "../../strings/compare.ts";
import { saveTable } from "./csv.ts";
import { across, curves, drawn, lineKey, linesOf, nameOf } from "./drawn.ts";
import { comparable, isPostTraining } from "./facts.ts";
import { savePicture } from "./picture.ts";

export function RunKey({ run, colour }: { run: Run; colour: string }) {
  return (
    <span class="run-key" style={{ "--colour": `var(${colour})` }}>
      {nameOf(run)}
    </span>
  );
}

export function Overlay() {
  const box = useRef<HTMLDivElement>(null);
  const runs = drawn.value.map(({ run }) => run);
  return (
    <Card title={t("chart")} class="overlay">
      <div class="row overlay-tools">
        <SelectField
          label={t("across")}
          value={across.value}
          options={(["steps", "seconds"] as const).map((value) => ({ value, label: t(value) }))}
          onChange={(value) => (across.value = value as typeof across.value)}
        />
        <SelectField
          label={t("curves")}
          value={curves.value}
          options={(["both", "training", "validation"] as const).map((value) => ({ value, label: t(value) }))}
          onChange={(value) => (curves.value = value as typeof curves.value)}
        />
        <div class="row">
          <button disabled={!runs.length} onClick={() => attempt(async () => saveTable(runs))}>
            <Icon name="download" /> {t("csv")}
          </button>
          <button
            disabled={!runs.length}
            onClick={() => attempt(() => savePicture(box.current!.querySelector("canvas")!))}
          >
            <Icon name="download" /> {t("png")}
          </button>
        </div>
      </div>
      {runs.length ? (
        <div ref={box}>
          <Chart
            label={t("chartLabel", { names: runs.map(nameOf).join(", ") })}
            lines={drawn.value.flatMap(({ run, colour }) => linesOf(run, colour))}
            xMax={0}
          />
          <p class="axis">{t(across.value)}</p>
          <p class="row legend">
            {drawn.value.map((each) => (
              <RunKey key={each.run.id} {...each} />
            ))}
            <small>{lineKey()}</small>
          </p>
        </div>
      ) : (
        <p class="chart blank">{t("chartEmpty")}</p>
      )}
      {!comparable(runs) && <Notice kind="warning" text={t("unlike")} />}
      {runs.some(isPostTraining) && <Notice kind="warning" text={t("postTraining")} />}
    </Card>
  );
}
