import { Chart } from "../../../components/Chart.tsx";
import { Card } from "../../../components/Page.tsx";
import { curves } from "../../../store/run.ts";
import { scores } from "../../../store/scores.ts";
import { t } from "../../../strings/data.ts";
import { SizeWarning } from "../SizeWarning.tsx";

export function ScoreCard() {
  const last = scores.value.at(-1);
  if (!last) return null;
  const result = t("scoreHint", { right: last.right, total: last.total });
  const line = {
    colour: "--series-4",
    dots: true,
    x: scores.value.map(({ step }) => step),
    y: scores.value.map(({ right }) => right),
  };
  return (
    <Card title={t("score")} aside={<strong data-testid="score">{result}</strong>}>
      <Chart label={result} lines={[line]} xMax={curves.value.steps} />
      {last.missed.length > 0 && (
        <p class="row muted">
          {t("missed")}
          {last.missed.map((example) => (
            <code key={example}>{example}</code>
          ))}
        </p>
      )}
    </Card>
  );
}

export default function DataNotes() {
  return (
    <>
      <ScoreCard />
      <SizeWarning />
    </>
  );
}
