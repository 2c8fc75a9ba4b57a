import { useEffect, useState } from "preact/hooks";
import { Card } from "../../components/Page.tsx";
import { masked } from "../../store/masking.ts";
import { model } from "../../store/model.ts";
import { samples } from "../../store/run.ts";
import { t } from "../../strings/train.ts";

export function SampleBoard() {
  const [rewound, setRewound] = useState<number | null>(null); // null follows the newest
  useEffect(() => setRewound(null), [model.value]);
  const last = samples.value.length - 1;
  const index = Math.min(rewound ?? last, last);
  const sample = samples.value.at(index);
  const when = sample && t("atStep", { step: sample.step });
  return (
    <Card class="board" title={t("board")} aside={<span>{when}</span>}>
      {!sample && <p class="blank">{t("boardEmpty")}</p>}
      <pre class="writing" data-testid="sample" hidden={!sample} tabIndex={0} role="group" aria-label={t("board")}>
        {sample && masked(sample.text)}
      </pre>
      {last > 0 && (
        <label class="rewind">
          {t("rewind")}
          <input
            type="range"
            max={last}
            value={index}
            aria-valuetext={when}
            onInput={({ currentTarget: { valueAsNumber } }) => setRewound(valueAsNumber < last ? valueAsNumber : null)}
          />
        </label>
      )}
    </Card>
  );
}
