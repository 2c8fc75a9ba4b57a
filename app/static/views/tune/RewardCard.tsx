/** The two figures that matter in reinforcement learning. Its loss says next to nothing. */
import { Chart } from "../../components/Chart.tsx";
import { Notice } from "../../components/Notice.tsx";
import { Card, Stat } from "../../components/Page.tsx";
import { Term } from "../../components/Term.tsx";
import { curves, step } from "../../store/run.ts";
import { figure } from "../../strings/figures.ts";
import { t as trainText } from "../../strings/train.ts";
import { t } from "../../strings/tune.ts";
import { lineOf, OwnFigures } from "../train/OwnFigures.tsx";
import "./tune.css";

const SHOWN = ["reward", "divergence"] as const;
const [RECENT_STEPS, MOST_POINTS] = [5, 80];

const mean = (values: number[]) => (values.length ? values.reduce((a, b) => a + b) / values.length : null);

export default function RewardCard() {
  const { figures, steps } = curves.value;
  const series = SHOWN.map((name, n) => {
    const points = figures.get(name) ?? [];
    const values = points.map(([, value]) => value ?? NaN);
    const line = lineOf(points, `--series-${n + 1}`, MOST_POINTS);
    return { name, line, first: figure(values[0]), last: figure(mean(values.slice(-RECENT_STEPS))) };
  });
  const rewards = figures.get("reward") ?? [];
  const flat = rewards.length >= RECENT_STEPS && rewards.every(([, value]) => value === rewards[0][1]);
  return (
    <Card class="loss-card reward-card" title={t("rewardChart")}>
      <dl class="stats">
        <Stat label={<Term help={trainText("stepHelp")}>{trainText("step")}</Term>}>
          <span data-testid="step">{step.value}</span>
          <small> / {steps}</small>
        </Stat>
        {series.map(({ name, last }, n) => (
          <Stat key={name} class={`series-${n + 1}`} label={<Term help={t(`${name}Help`)}>{t(name)}</Term>}>
            <span data-testid={name}>{last}</span>
          </Stat>
        ))}
      </dl>
      {series.map(({ name, line, first, last }) => (
        <Chart
          key={name}
          label={trainText("figureLabel", { name: t(name), first, last })}
          lines={[line]}
          xMax={steps}
        />
      ))}
      {flat && <Notice kind="warning" text={t("flat")} />}
      <OwnFigures except={SHOWN} />
    </Card>
  );
}
