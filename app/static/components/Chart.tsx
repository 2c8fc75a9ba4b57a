import { useEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { language, theme } from "../store/preferences.ts";
import { formatExact } from "../strings/catalogue.ts";

export interface Line {
  /** A CSS variable, such as --series-1. */
  colour: string;
  x: number[];
  y: (number | null)[];
  dots?: boolean;
  dashed?: boolean;
}

interface Props {
  /** What a screen reader says in the picture's place. */
  label: string;
  lines: Line[];
  /** The axis reaches at least this far. */
  xMax?: number;
}

const WHOLE_TICKS = [0, 1, 2, 3, 4, 5, 6, 7].flatMap((power) => [1, 2, 5].map((digit) => digit * 10 ** power));

/** Lines on shared axes, filling the element's box. */
export function Chart({ label, lines, xMax = 1 }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | null>(null);
  const reach = useRef(xMax);
  reach.current = xMax;
  const look = JSON.stringify([
    theme.value,
    language.value,
    lines.map((line) => [line.colour, line.dots, line.dashed]),
  ]);

  useEffect(() => {
    const element = box.current!;
    const style = getComputedStyle(element);
    const colour = (name: string) => style.getPropertyValue(name);
    const size = () => ({ width: element.clientWidth, height: element.clientHeight });
    const em = parseFloat(style.fontSize);
    const axis: uPlot.Axis = {
      stroke: colour("--muted"),
      font: `${Math.round(em * 0.8)}px ${style.fontFamily}`,
      grid: { stroke: colour("--line"), width: 1 },
      ticks: { show: false },
      values: (_, ticks) => ticks.map((tick) => formatExact(tick)),
    };
    const options: uPlot.Options = {
      ...size(),
      legend: { show: false },
      cursor: { show: false },
      scales: { x: { time: false, range: (_, __, max) => [0, Math.max(max ?? 0, reach.current)] } },
      axes: [
        { ...axis, grid: { show: false }, size: 2 * em, space: 5 * em, incrs: WHOLE_TICKS },
        {
          ...axis,
          size: (_, labels) =>
            em * Math.max(2.5, 0.8 + 0.5 * Math.max(0, ...(labels ?? []).map(({ length }) => length))),
          space: (_, __, ___, ____, height) => Math.min(2.5 * em, height / 4),
        },
      ],
      series: [
        {},
        ...lines.map((line) => ({
          stroke: colour(line.colour),
          width: 2.25,
          dash: line.dashed ? [6, 5] : undefined,
          spanGaps: true,
          points: { show: Boolean(line.dots), size: 6, fill: colour(line.colour) },
        })),
      ],
    };
    const made = (plot.current = new uPlot(options, [[]], element));
    const observer = new ResizeObserver(() => made.setSize(size()));
    observer.observe(element);
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [look]);

  useEffect(() => plot.current?.setData(lines.length ? uPlot.join(lines.map(({ x, y }) => [x, y])) : [[]]));

  return <div class="chart" ref={box} role="img" aria-label={label} />;
}

/** A value for each step, as at most `most` points: the first, then the mean of each stretch at its last step. */
export function thinned(values: ArrayLike<number>, most = 300): Pick<Line, "x" | "y"> {
  const stride = 2 ** Math.max(Math.ceil(Math.log2(values.length / most)), 0);
  const points: Pick<Line, "x" | "y"> = { x: [], y: [] };
  for (let start = 0, end = 1; start < values.length; start = end, end = Math.min(end + stride, values.length)) {
    let [sum, count] = [0, 0];
    for (let i = start; i < end; i++) if (Number.isFinite(values[i])) [sum, count] = [sum + values[i], count + 1];
    points.x.push(end);
    points.y.push(count ? sum / count : null);
  }
  return points;
}
