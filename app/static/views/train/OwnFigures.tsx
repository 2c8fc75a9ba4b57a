import { Chart, thinned, type Line } from "../../components/Chart.tsx";
import { curves } from "../../store/run.ts";
import { figure } from "../../strings/figures.ts";
import { t } from "../../strings/train.ts";

export function lineOf(points: [step: number, value: number | null][], colour: string, most?: number): Line {
  const values = points.map(([, value]) => value ?? NaN);
  const { x, y } = thinned(values, most);
  return { colour, x: x.map((place) => points[place - 1][0]), y };
}

/** What an edited loop yields beside the loss. Each has a chart of its own, since their sizes differ. */
export function OwnFigures({ except = [] }: { except?: readonly string[] }) {
  const { figures, steps } = curves.value;
  return [...figures]
    .filter(([name]) => !except.includes(name))
    .map(([name, points], n) => {
      const line = lineOf(points, `--series-${3 + (n % 4)}`);
      const [first, last] = [points[0], points.at(-1)].map((point) => figure(point?.[1]));
      return (
        <div key={name} class="own-figure" data-testid="figure">
          <p>
            <code>{name}</code> <strong>{last}</strong>
          </p>
          <Chart label={t("figureLabel", { name, first, last })} lines={[line]} xMax={steps} />
        </div>
      );
    });
}
