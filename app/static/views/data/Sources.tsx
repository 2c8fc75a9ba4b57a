import { Advanced } from "../../components/Advanced.tsx";
import { ChoiceCards } from "../../components/Field.tsx";
import { FileDrop } from "../../components/FileDrop.tsx";
import { chooseData, datasets, DETECTED, MAX_BYTES, source, type Dataset, type Wanted } from "../../store/data.ts";
import { attempt } from "../../store/notices.ts";
import { text } from "../../store/shapes.ts";
import { writing } from "../../store/workspace/drafts.ts";
import { formatBytes } from "../../strings/catalogue.ts";
import { t } from "../../strings/data.ts";
import { OwnTexts } from "./OwnTexts.tsx";

const pick = (wanted: Wanted) => attempt(() => chooseData(wanted));
const pasted = writing("pasted", "", text);

/** It is named by its first words, since there may be several. */
function takePasted(): Promise<void> {
  const name =
    pasted.value
      .slice(0, 200)
      .match(/[\p{L}\p{M}\p{N}]+/gu)
      ?.slice(0, 4)
      .join(" ")
      .slice(0, 40) ?? t("pasted");
  return chooseData([new File([pasted.value], `${name}.txt`)], { ...DETECTED, encoding: "utf-8" });
}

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
            <button disabled={!pasted.value} onClick={() => attempt(takePasted)}>
              {t("usePasted")}
            </button>
          </div>
        </Advanced>
      </fieldset>
      <OwnTexts />
      <Listed label={t("tasks")} among={datasets.value.filter(({ example }) => example)} />
    </div>
  );
}
