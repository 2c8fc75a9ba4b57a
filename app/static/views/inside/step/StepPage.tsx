import { useEffect, useState } from "preact/hooks";
import { retell } from "../../../store/hand.ts";
import { attempt, report } from "../../../store/notices.ts";
import { call } from "../../../store/python.ts";
import { curves, during, phase } from "../../../store/run.ts";
import { formatNumber } from "../../../strings/catalogue.ts";
import { figure } from "../../../strings/figures.ts";
import { t } from "../../../strings/inside-step.ts";
import { useLive } from "../../../store/live.ts";
import { Pending } from "../Pending.tsx";
import { Walk } from "../Walk.tsx";
import { Batch, Losses, Predictions } from "./Texts.tsx";
import { Gradients, LayerStatistics, Update } from "./Weights.tsx";
import "./step.css";

const STAGES = ["batch", "prediction", "loss", "gradients", "update"] as const;

export default function StepPage() {
  const [at, setAt] = useState(0);
  const [skip, setSkip] = useState(0);
  const [row, setRow] = useState(0);
  const answer = useLive(() => call("learnt.step", { skip }), [skip]);
  useEffect(() => () => void report(() => call("learnt.release", {})), []);
  const made = answer.value;
  if (!made) return <Pending of={answer} />;
  const stage = STAGES[at];
  const text = made.texts[row] ?? made.texts[0];
  const figures = { ...made, texts: made.rows, weights: made.weights.length, guesses: made.rows * made.window };
  const rate = figure(made.learning_rate);
  const finished = made.step > curves.value.steps;
  const take = () =>
    attempt(() =>
      during(async () => {
        if (skip) retell({ turns: null }); // no link repeats a run that has skipped batches
        await call("learnt.take_step", { skip });
        setSkip(0);
      }),
    );
  const summaries = {
    batch: `${made.rows} × ${made.window}`,
    prediction: t("guessCount", figures),
    loss: formatNumber(made.loss, 3),
    gradients: formatNumber(Math.hypot(...made.weights.map(({ gradients }) => gradients.norm)), 3),
    update: `${formatNumber(made.loss, 3)} → ${formatNumber(made.loss_after, 3)}`,
  };
  return (
    <>
      <ol class="cycle" aria-label={t("stages")}>
        {STAGES.map((name, n) => (
          <li key={name}>
            <button aria-current={n === at ? "step" : undefined} onClick={() => setAt(n)}>
              {t(name)} <small data-testid={`step-${name}`}>{summaries[name]}</small>
            </button>
          </li>
        ))}
      </ol>
      <Walk title={t(stage)} story={t(`${stage}Story`, { ...figures, rate })} at={at} count={5} onMove={setAt}>
        {stage === "batch" && <Batch texts={made.texts} chosen={text} onChoose={setRow} />}
        {stage === "prediction" && <Predictions text={text} />}
        {stage === "loss" && <Losses text={text} />}
        {stage === "gradients" && <Gradients weights={made.weights} />}
        {stage === "update" && <Update weights={made.weights} />}
        {stage === "update" && <Losses text={text} after />}
        <div class="row step-foot">
          <small>
            {t(finished ? "finished" : "preview", figures)} {made.rows < made.batch && t("partly", figures)}
          </small>
          <button onClick={() => setSkip(skip + 1)}>{t("another")}</button>
          {!finished && (
            <button aria-disabled={phase.value !== "idle"} onClick={take}>
              {t("take")}
            </button>
          )}
        </div>
      </Walk>
      <LayerStatistics weights={made.weights} />
    </>
  );
}
