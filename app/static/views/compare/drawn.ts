/** Which runs are drawn, in which colours, and against what. */
import { computed } from "@preact/signals";
import { thinned, type Line } from "../../components/Chart.tsx";
import { having, listOf, oneOf, text } from "../../store/shapes.ts";
import { choice } from "../../store/workspace/drafts.ts";
import { runs, type Run } from "../../store/workspace/records.ts";
import { t } from "../../strings/compare.ts";

export const COLOURS = [1, 2, 3, 4, 5, 6].map((n) => `--series-${n}`);
const AT_FIRST = 3;

export const across = choice<"steps" | "seconds">("across", "steps", oneOf("steps", "seconds"));
export const curves = choice<"both" | "training" | "validation">(
  "curves",
  "both",
  oneOf("both", "training", "validation"),
);

/** Each drawn run's id and colour, in the order that they were ticked. A run keeps its colour while it is drawn. */
const ticked = choice<{ id: string; colour: string }[]>("drawn", [], listOf(having({ id: text, colour: text })));

/** Oldest first. */
export const drawn = computed(() =>
  runs.entries.value.toReversed().flatMap((run) => {
    const colour = ticked.value.find(({ id }) => id === run.id)?.colour;
    return colour ? [{ run, colour }] : [];
  }),
);

/** When every colour is taken, the run that was ticked first gives way. */
export function tick(id: string, on: boolean): void {
  const others = ticked
    .peek()
    .filter((each) => each.id !== id && runs.entries.peek().some((run) => run.id === each.id));
  const staying = on ? others.slice(1 - COLOURS.length) : others;
  const colour = COLOURS.find((free) => !staying.some((each) => each.colour === free))!;
  ticked.value = on ? [...staying, { id, colour }] : staying;
}

/** A run is drawn when it first appears. */
const seen = choice<string[]>("seen-runs", [], listOf(text));
runs.entries.subscribe((all) => {
  const unseen = all.filter(({ id }) => !seen.peek().includes(id));
  if (unseen.length) seen.value = all.map(({ id }) => id);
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
