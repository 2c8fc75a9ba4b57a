/** Which runs are drawn, in which colours, and against what. */
import { computed, signal } from "@preact/signals";
import { thinned, type Line } from "../../components/Chart.tsx";
import { runs, type Run } from "../../store/kept.ts";
import { t } from "../../strings/compare.ts";

export const COLOURS = [1, 2, 3, 4, 5, 6].map((n) => `--series-${n}`);
const AT_FIRST = 3;

export const across = signal("steps" as "steps" | "seconds");
export const curves = signal("both" as "both" | "training" | "validation");

/** Each drawn run's id and colour, in the order that they were ticked. A run keeps its colour while it is drawn. */
const ticked = signal<{ id: string; colour: string }[]>([]);

/** Oldest first. */
export const drawn = computed(() =>
  runs.value.toReversed().flatMap((run) => {
    const colour = ticked.value.find(({ id }) => id === run.id)?.colour;
    return colour ? [{ run, colour }] : [];
  }),
);

/** When every colour is taken, the run that was ticked first gives way. */
export function tick(id: string, on: boolean): void {
  const others = ticked.peek().filter((each) => each.id !== id && runs.peek().some((run) => run.id === each.id));
  const staying = on ? others.slice(1 - COLOURS.length) : others;
  const colour = COLOURS.find((free) => !staying.some((each) => each.colour === free))!;
  ticked.value = on ? [...staying, { id, colour }] : staying;
}

const seen = new Set<string>();
runs.subscribe((all) => {
  const unseen = all.filter(({ id }) => !seen.has(id));
  for (const { id } of unseen) seen.add(id);
  for (const { id } of unseen.slice(0, AT_FIRST).reverse()) tick(id, true);
});

export const nameOf = ({ name, number }: Run) => name.trim() || t("run", { number });

export function linesOf(run: Run, colour: string): Line[] {
  const place = (step: number) => (across.value === "steps" ? step : (run.seconds[step - 1] ?? 0));
  const { x, y } = thinned(run.losses, 150);
  const training = { colour, x: x.map(place), y };
  const validation = {
    colour,
    dots: true,
    dashed: true,
    x: run.validation.map(([step]) => place(step)),
    y: run.validation.map(([, loss]) => loss),
  };
  return { both: [training, validation], training: [training], validation: [validation] }[curves.value];
}

/** Says which kind of line is which. */
export const lineKey = () =>
  (["training", "validation"] as const)
    .filter((kind) => curves.value === kind || curves.value === "both")
    .map((kind) => t(`${kind}Key`))
    .join(" ");
