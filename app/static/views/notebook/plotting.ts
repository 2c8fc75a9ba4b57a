/** Draws what chalklm/notebook/plots describes, with Chart.js, as one picture. */
import {
  Chart,
  Filler,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  LogarithmicScale,
  PointElement,
  Title,
  type ChartDataset,
  type ChartOptions,
} from "chart.js";
import { color } from "chart.js/helpers";

Chart.register(LineController, LineElement, PointElement, LinearScale, LogarithmicScale, Filler, Legend, Title);

interface Axis {
  label?: string;
  log?: boolean;
  from?: number;
  to?: number;
  ticks?: number[];
  names?: string[];
  rotation?: number;
  whole?: boolean;
  /** Bars stand on its zero. */
  grounded?: boolean;
}

interface Series {
  x: (number | null)[];
  y: (number | null)[];
  colour: string;
  colours?: string[];
  line: string;
  width: number;
  radius: number[];
  alpha: number;
  label: string;
  filled?: boolean;
  /** It is a straight line from edge to edge, along this axis. */
  across?: "x" | "y";
}

interface Axes {
  place: [rows: number, columns: number, which: number];
  x: Axis;
  y: Axis;
  series: Series[];
  texts: { x: number; y: number; words: string; ha: CanvasTextAlign; va: string; colour: string }[];
  right?: Axes;
  top?: Axes;
  title?: string;
  legend?: boolean;
  grid?: boolean;
  bare?: boolean;
  image?: { rows: number; columns: number; pixels: string; square: boolean };
  range?: { low: number; high: number; stops: string[] };
  colourBar?: boolean;
}

export interface Figure {
  size: [width: number, height: number];
  title: string;
  charts: Axes[];
}

const [INCH, LONGEST_SIDE, MOST_CHARTS, SHARPNESS] = [90, 1600, 100, 2];
const [TITLE, BAR] = [28, 70]; // the room for a figure's title, and for a colour bar
const DASHES: Record<string, number[]> = { "--": [7, 4], ":": [2, 3], "-.": [8, 3, 2, 3] };

const token = (name: string) => getComputedStyle(document.documentElement).getPropertyValue(name);
const font = (size: number) => `${size}px ${token("--font")}`;
const brief = (value: number) => String(Number(value.toPrecision(3)));

function paint(name: string, alpha = 1): string {
  const cycle = /^C(\d+)$/.exec(name);
  const css = cycle ? token(`--series-${(Number(cycle[1]) % 6) + 1}`) : name === "k" ? token("--ink") : name;
  return color(css).alpha(alpha).rgbString() ?? css;
}

function datasetOf(series: Series, xAxisID: string, yAxisID: string): ChartDataset<"line"> {
  const { x, y, colour, colours, line, width, radius, alpha, label, filled } = series;
  const painted = paint(colour, alpha);
  return {
    ...{ label, xAxisID, yAxisID, borderColor: painted, backgroundColor: painted },
    data: x.map((value, n) => ({ x: value ?? NaN, y: y[n] ?? NaN })),
    showLine: Boolean(line || filled),
    fill: filled ? "shape" : false,
    borderWidth: filled ? 0 : width * 1.3,
    borderDash: DASHES[line] ?? [],
    pointRadius: radius.length > 1 ? radius : radius[0],
    pointBorderWidth: 0,
    pointBackgroundColor: colours?.map((each) => paint(each, alpha)) ?? painted,
  };
}

function scaleOf(axis: Axis, position: "left" | "right" | "top" | "bottom", { bare, grid, image }: Axes) {
  const { from, to, ticks, names, rotation } = axis;
  const reverse = from !== undefined && to !== undefined && from > to;
  const named = ticks && names && { callback: (value: number) => names[ticks.indexOf(value)] ?? "" };
  return {
    ...{ type: axis.log ? "logarithmic" : "linear", position, reverse, display: !bare, beginAtZero: axis.grounded },
    ...{ min: reverse ? to : from, max: reverse ? from : to, axis: /left|right/.test(position) ? "y" : "x" },
    ...(ticks && !image && { grace: "3%", bounds: "data" }),
    title: { display: Boolean(axis.label), text: axis.label },
    grid: { drawOnChartArea: Boolean(grid), color: token("--line") },
    border: { color: token("--edge") },
    afterBuildTicks: (scale: { ticks: { value: number }[] }) =>
      ticks && (scale.ticks = ticks.map((value) => ({ value }))),
    ticks: {
      ...{ includeBounds: false, autoSkip: !ticks, minRotation: rotation ?? 0, maxRotation: rotation ?? 0 },
      ...(!axis.log && { maxTicksLimit: 9 }),
      ...(axis.whole && { precision: 0 }),
      ...named,
    },
  };
}

function drawImage({ ctx, scales: { x, y }, chartArea: area }: Chart, { image }: Axes): void {
  if (!image) return;
  const bytes = Uint8ClampedArray.from(atob(image.pixels), (character) => character.charCodeAt(0));
  const cells = Object.assign(document.createElement("canvas"), { width: image.columns, height: image.rows });
  cells.getContext("2d")!.putImageData(new ImageData(bytes, image.columns, image.rows), 0, 0);
  const [left, top] = [x.getPixelForValue(-0.5), y.getPixelForValue(-0.5)];
  ctx.save();
  ctx.beginPath();
  ctx.rect(area.left, area.top, area.width, area.height);
  ctx.clip();
  ctx.imageSmoothingEnabled = false;
  ctx.transform(x.getPixelForValue(0.5) - left, 0, 0, y.getPixelForValue(0.5) - top, left, top);
  ctx.drawImage(cells, 0, 0);
  ctx.restore();
}

function drawMarks({ ctx, scales: { x, y }, chartArea: area }: Chart, { series, texts }: Axes): void {
  ctx.save();
  for (const line of series.filter(({ across }) => across)) {
    const [left, top] = [x.getPixelForValue(line.x[0]!), y.getPixelForValue(line.y[0]!)];
    Object.assign(ctx, { strokeStyle: paint(line.colour, line.alpha), lineWidth: line.width });
    ctx.setLineDash(DASHES[line.line] ?? []);
    ctx.stroke(
      new Path2D(line.across === "x" ? `M${area.left} ${top}H${area.right}` : `M${left} ${area.top}V${area.bottom}`),
    );
  }
  for (const { words, ha, va, colour, ...at } of texts) {
    const textBaseline = va === "center" ? "middle" : va === "top" ? "top" : "bottom";
    Object.assign(ctx, { font: font(12), fillStyle: paint(colour), textAlign: ha, textBaseline });
    ctx.fillText(words, x.getPixelForValue(at.x), y.getPixelForValue(at.y));
  }
  ctx.restore();
}

function drawColourBar({ ctx, chartArea: area, width }: Chart, { range, colourBar }: Axes): void {
  if (!range || !colourBar) return;
  const [left, shades] = [width - BAR + 12, ctx.createLinearGradient(0, area.bottom, 0, area.top)];
  range.stops.forEach((stop, n) => shades.addColorStop(n / (range.stops.length - 1), `#${stop}`));
  ctx.save();
  ctx.fillStyle = shades;
  ctx.fillRect(left, area.top, 12, area.height);
  Object.assign(ctx, { font: font(12), fillStyle: token("--muted"), textAlign: "left", textBaseline: "middle" });
  for (const share of [0, 0.5, 1]) {
    const height = area.bottom - 5 - share * (area.height - 10);
    ctx.fillText(brief(range.low + share * (range.high - range.low)), left + 16, height);
  }
  ctx.restore();
}

/** Draws into the middle of the box, and keeps a picture's cells square. */
function drawAxes(target: CanvasRenderingContext2D, axes: Axes, [left, top, width, height]: number[]): void {
  const { right, image } = axes;
  // A straight line has one coordinate, which the axis must reach.
  const reach = (name: "x" | "y") => {
    const values = axes.series.flatMap((each) => (each.across && each.across !== name ? (each[name] as number[]) : []));
    return values.length > 0 && { suggestedMin: Math.min(...values), suggestedMax: Math.max(...values) };
  };
  const options = {
    ...{ responsive: false, animation: false, events: [], devicePixelRatio: SHARPNESS, color: token("--muted") },
    layout: { padding: { top: 8, bottom: 4, left: 4, right: axes.colourBar ? BAR : 12 } },
    scales: {
      x: { ...scaleOf(axes.x, "bottom", axes), ...reach("x") },
      y: { ...scaleOf(axes.y, "left", axes), ...reach("y") },
      ...(right && { right: scaleOf(right.y, "right", right) }),
      ...(axes.top && { top: scaleOf(axes.top.x, "top", axes.top) }),
    },
    plugins: {
      title: { display: Boolean(axes.title), text: axes.title, color: token("--ink"), padding: 6 },
      legend: {
        display: Boolean(axes.legend || right?.legend),
        labels: { boxHeight: 2, boxWidth: 22, filter: ({ text }: { text: string }) => text && !text.startsWith("_") },
      },
    },
  };
  const datasets = [
    ...axes.series.map((series) => datasetOf(series, "x", "y")),
    ...(right?.series ?? []).map((series) => datasetOf(series, "x", "right")),
    ...(axes.top?.series ?? []).map((series) => datasetOf(series, "top", "y")),
  ].map((dataset, n) => ({ ...dataset, order: -n })); // the later on top
  const extras = {
    id: "extras",
    beforeDatasetsDraw: (chart: Chart) => drawImage(chart, axes),
    afterDraw: (chart: Chart) => (drawMarks(chart, axes), drawColourBar(chart, axes)),
  };
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const sorted = { sort: (a: { datasetIndex: number }, b: typeof a) => a.datasetIndex - b.datasetIndex };
  Object.assign(options.plugins.legend.labels, sorted);
  const chart = new Chart(canvas, {
    type: "line",
    data: { datasets },
    options: options as unknown as ChartOptions<"line">,
    plugins: [extras],
  });
  if (image?.square) {
    const { width: across, height: down } = chart.chartArea;
    const side = Math.min(across / image.columns, down / image.rows);
    chart.resize(width - across + Math.max(side * image.columns, 8), height - down + Math.max(side * image.rows, 8));
  }
  target.drawImage(
    canvas,
    left + (width - chart.width) / 2,
    top + (height - chart.height) / 2,
    chart.width,
    chart.height,
  );
  chart.destroy();
}

export function drawFigure({ size, title, charts }: Figure, canvas = document.createElement("canvas")) {
  const [width, height] = size.map((inches) => Math.round(Math.min(Math.max(inches * INCH, 120), LONGEST_SIDE)));
  Object.assign(canvas, { width: width * SHARPNESS, height: height * SHARPNESS });
  canvas.style.width = `${width}px`;
  Object.assign(Chart.defaults.font, { family: token("--font") });
  Chart.defaults.color = token("--muted");
  const context = canvas.getContext("2d")!;
  context.scale(SHARPNESS, SHARPNESS);
  context.fillStyle = token("--surface");
  context.fillRect(0, 0, width, height);
  Object.assign(context, { font: `bold ${font(15)}`, fillStyle: token("--ink"), textAlign: "center" });
  context.fillText(title, width / 2, TITLE - 8);
  const above = title ? TITLE : 0;
  for (const axes of charts.slice(0, MOST_CHARTS)) {
    const [rows, columns, which] = axes.place;
    const [across, down] = [width / columns, (height - above) / rows];
    const corner = [((which - 1) % columns) * across, above + Math.floor((which - 1) / columns) * down];
    drawAxes(context, axes, [...corner, Math.floor(across), Math.floor(down)]);
  }
  return canvas;
}

/** Empty if the description is damaged. */
export function figureAsPng(json: string): string {
  try {
    return drawFigure(JSON.parse(json)).toDataURL();
  } catch {
    return "";
  }
}

/** Its titles and labels, for a screen reader. */
export const wordsOf = ({ title, charts }: Figure) =>
  [
    title,
    ...charts.flatMap((axes) => [axes.title, axes.x.label, axes.y.label, ...axes.series.map(({ label }) => label)]),
  ]
    .filter(Boolean)
    .join(", ");
