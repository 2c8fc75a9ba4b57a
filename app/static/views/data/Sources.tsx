import { signal } from "@preact/signals";
import { Advanced } from "../../components/Advanced.tsx";
import { ChoiceCards } from "../../components/Field.tsx";
import { FileDrop } from "../../components/FileDrop.tsx";
import { chooseData, datasets, MAX_BYTES, source, type Dataset, type Source } from "../../store/data.ts";
import { attempt } from "../../store/notices.ts";
import { formatBytes } from "../../strings/catalogue.ts";
import { t } from "../../strings/data.ts";

const pick = (wanted: Source) => attempt(() => chooseData(wanted));
const pasted = signal("");

function Listed({ label, among }: { label: string; among: Dataset[] }) {
  const options = among.map(({ name, title, bytes, credit, example }) => ({
    value: name,
    label: title,
    hint: example ?? `${formatBytes(bytes)}. ${credit}`,
  }));
  const value = typeof source.value === "string" ? source.value : "";
  return <ChoiceCards {...{ label, value, options }} onChange={pick} />;
}

export function Sources() {
  return (
    <div class="stack">
      <Listed label={t("starters")} among={datasets.value.filter(({ example }) => !example)} />
      <fieldset class="stack own-text">
        <legend>{t("own")}</legend>
        <FileDrop multiple onFiles={pick} hint={t("dropHint", { limit: formatBytes(MAX_BYTES) })}>
          {t("drop")}
        </FileDrop>
        <Advanced title={t("paste")}>
          <div class="stack">
            <textarea
              rows={6}
              aria-label={t("pasted")}
              value={pasted.value}
              onInput={({ currentTarget }) => (pasted.value = currentTarget.value)}
            />
            <button disabled={!pasted.value} onClick={() => pick([new File([pasted.value], `${t("pasted")}.txt`)])}>
              {t("usePasted")}
            </button>
          </div>
        </Advanced>
      </fieldset>
      <Listed label={t("tasks")} among={datasets.value.filter(({ example }) => example)} />
    </div>
  );
}
