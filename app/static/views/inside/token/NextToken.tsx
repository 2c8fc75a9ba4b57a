import { SliderField } from "../../../components/Field.tsx";
import { Card } from "../../../components/Page.tsx";
import type { Distribution } from "../../../protocol/inside.generated.ts";
import type { Token } from "../../../protocol/shared.generated.ts";
import { roughPercent } from "../../../strings/figures.ts";
import { t } from "../../../strings/inside-token.ts";
import { Tile } from "../Tokens.tsx";
import { off, temperature, topP } from "./text.ts";

const BARS = 8;

/** The bars stay in view at every stage, so that whatever is changed is seen to move them. */
export function NextToken({
  distribution,
  onChoose,
}: {
  distribution: Distribution;
  onChoose: (token: Token) => void;
}) {
  const { candidates, shift, kept, choices } = distribution;
  const matter = candidates.map(({ probability, usual }) => Math.max(probability, usual ?? 0));
  const shown = new Set([...matter.keys()].sort((a, b) => matter[b] - matter[a]).slice(0, BARS));
  return (
    <Card class="next-token" title={t("whatNext")} aside={<small>{t("whatNextHint")}</small>}>
      <ol class="probability-bars">
        {candidates
          .filter((_, n) => shown.has(n))
          .map(({ id, label, probability, usual }, n) => {
            const before = usual === null ? "" : `(${t("usually", { share: roughPercent(usual) })})`;
            return (
              <li key={n}>
                <button class={probability ? "" : "cut"} onClick={() => onChoose({ id, label })}>
                  <Tile label={label} />
                  <span class="visually-hidden">{before}</span>
                  <span class="meter">
                    <i style={{ width: `${100 * probability}%` }} />
                    {usual !== null && <b style={{ left: `${100 * usual}%` }} />}
                  </span>
                  <span>{roughPercent(probability)}</span>
                </button>
              </li>
            );
          })}
      </ol>
      <div role="status" class="switched">
        {shift !== null && (
          <>
            <p>{t("shifted", { count: off.value.length, share: roughPercent(shift) })}</p>
            <button onClick={() => (off.value = [])}>{t("allOn")}</button>
          </>
        )}
      </div>
      <SliderField
        label={t("temperature")}
        hint={t("temperatureHint")}
        {...{ min: 0, max: 3, step: 0.05, value: temperature.value }}
        onChange={(value) => (temperature.value = value)}
      />
      <SliderField
        label={t("topP")}
        hint={t("topPHint", { kept, choices })}
        {...{ min: 0.05, max: 1, step: 0.05, value: topP.value }}
        onChange={(value) => (topP.value = value)}
      />
    </Card>
  );
}
