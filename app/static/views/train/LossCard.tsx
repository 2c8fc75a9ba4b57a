import type { ComponentChildren } from "preact";
import { Chart, thinned } from "../../components/Chart.tsx";
import { Lazy } from "../../components/Lazy.tsx";
import { Card, Stat } from "../../components/Page.tsx";
import { Term } from "../../components/Term.tsx";
import { model } from "../../store/model.ts";
import { curves, loss, step } from "../../store/run.ts";
import { formatLoss } from "../../strings/figures.ts";
import { t } from "../../strings/train.ts";
import { OwnFigures } from "./OwnFigures.tsx";

const rewardCard = () => import("../tune/RewardCard.tsx");

export function LossCard({ children }: { children?: ComponentChildren }) {
  const method = model.value?.tuning?.method ?? "supervised";
  if (method === "reinforce") return <Lazy load={rewardCard} />;
  const { losses, validation, steps } = curves.value;
  const training = thinned(losses);
  const lines = [
    { colour: "--series-1", ...training },
    { colour: "--series-2", dots: true, x: validation.map(([at]) => at), y: validation.map(([, value]) => value) },
  ];
  const label = t("chartLabel", { first: formatLoss(losses[0]), last: formatLoss(loss.value), steps: step.value });
  return (
    <Card class="loss-card" title={t("chart")}>
      <dl class="stats">
        <Stat label={<Term help={t("stepHelp")}>{t("step")}</Term>}>
          <span data-testid="step">{step.value}</span>
          {steps > 0 && <small> / {steps}</small>}
        </Stat>
        <Stat class="series-1" label={<Term help={t("lossHelp")}>{t("loss")}</Term>}>
          <span data-testid="loss">{formatLoss(loss.value)}</span>
        </Stat>
        {method === "supervised" && (
          <Stat class="series-2" label={<Term help={t("validationHelp")}>{t("validation")}</Term>}>
            <span data-testid="validation">{formatLoss(validation.at(-1)?.[1])}</span>
          </Stat>
        )}
      </dl>
      {step.value > 0 ? (
        <Chart label={label} lines={lines} xMax={steps} />
      ) : (
        <p class="chart blank">{t("chartEmpty")}</p>
      )}
      <OwnFigures />
      {children}
    </Card>
  );
}
