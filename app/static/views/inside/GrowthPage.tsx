import { useEffect, useState } from "preact/hooks";
import { Chart, thinned } from "../../components/Chart.tsx";
import { Field } from "../../components/Field.tsx";
import { Icon } from "../../components/Icon.tsx";
import { Card } from "../../components/Page.tsx";
import { model } from "../../store/model.ts";
import { curves, samples } from "../../store/run.ts";
import { formatNumber } from "../../strings/catalogue.ts";
import { t } from "../../strings/inside.ts";
import { Marked, useCopies } from "./Marked.tsx";

const PLAY_MS = 1400;

export default function GrowthPage() {
  const [wanted, setWanted] = useState<number | null>(null); // a step; null follows the newest
  const [playing, setPlaying] = useState(false);
  const all = samples.value;
  const found = all.findIndex(({ step }) => wanted !== null && step >= wanted);
  const at = found < 0 ? all.length - 1 : found;
  const moveTo = (n: number) => setWanted(n < all.length - 1 ? all[n].step : null);
  useEffect(() => {
    if (!playing) return;
    if (wanted === null) return setPlaying(false);
    const timer = setTimeout(() => moveTo(at + 1), PLAY_MS);
    return () => clearTimeout(timer);
  }, [playing, wanted]);
  const sample = all.at(at);
  const { passages } = useCopies(sample?.text);
  if (!sample) return <p class="card blank pending">{t("noSamples")}</p>;
  const { losses, steps } = curves.value;
  const loss = losses[Math.min(sample.step, losses.length) - 1];
  const when = t("stepAndLoss", { step: sample.step, loss: Number.isFinite(loss) ? formatNumber(loss, 2) : "–" });
  const curve = thinned(losses);
  const heights = [0, ...curve.y.map(Number)];
  const span = [Math.min(...heights), Math.max(...heights)];
  const lines = [
    { colour: "--series-1", ...curve },
    { colour: "--series-2", x: [sample.step, sample.step + 1e-6], y: span, dashed: true },
  ];
  const play = () => {
    if (!playing && wanted === null) moveTo(0);
    setPlaying(!playing);
  };
  return (
    <div class="columns">
      <Card title={t("theRun")} aside={<span data-testid="moment">{when}</span>}>
        <Chart label={t("lossCurve")} lines={lines} xMax={steps} />
        <div class="scrubber">
          <button class="primary" onClick={play}>
            <Icon name={playing ? "stop" : "play"} /> {t(playing ? "pause" : "play")}
          </button>
          <Field label={t("moment")}>
            {(control) => (
              <input
                {...control}
                type="range"
                max={all.length - 1}
                value={at}
                aria-valuetext={when}
                onInput={({ currentTarget }) => (setPlaying(false), moveTo(currentTarget.valueAsNumber))}
              />
            )}
          </Field>
        </div>
        {!model.value?.tuning?.reward && <small>{t("growthHint")}</small>}
      </Card>
      <Card class="board" title={t("wroteAt", { step: sample.step })}>
        <Marked text={sample.text} passages={passages} label={t("written")} />
      </Card>
    </div>
  );
}
