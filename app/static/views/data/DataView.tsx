import { ChoiceCards } from "../../components/Field.tsx";
import { FileDrop } from "../../components/FileDrop.tsx";
import { Card, Intro } from "../../components/Page.tsx";
import { chooseData, datasets, reading, source, summary, type Source } from "../../store/data.ts";
import { attempt } from "../../store/notices.ts";
import { formatBytes } from "../../strings/catalogue.ts";
import { t } from "../../strings/data.ts";

const pick = (wanted: Source) => attempt(() => chooseData(wanted));

export default function DataView() {
  const read = summary.value;
  return (
    <>
      <Intro title={t("title")} lead={t("lead")} />
      <div class="columns">
        <div class="stack">
          <ChoiceCards
            label={t("starters")}
            value={typeof source.value === "string" ? source.value : ""}
            options={datasets.value.map(({ name, title, bytes, credit }) => ({
              value: name,
              label: title,
              hint: `${formatBytes(bytes)}. ${credit}`,
            }))}
            onChange={pick}
          />
          <fieldset>
            <legend>{t("own")}</legend>
            <FileDrop multiple onFiles={pick} hint={t("dropHint")}>
              {t("drop")}
            </FileDrop>
          </fieldset>
        </div>
        <Card
          title={read?.name ?? t("excerpt")}
          aside={
            <span class="chip" role="status">
              {reading.value ? t("reading") : t("size", { characters: read?.characters ?? 0 })}
            </span>
          }
        >
          <pre class="writing" tabIndex={0} role="group" aria-label={t("excerpt")}>
            {read?.excerpt}
          </pre>
        </Card>
      </div>
    </>
  );
}
