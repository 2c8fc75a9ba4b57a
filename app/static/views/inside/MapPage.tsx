import { useMemo, useState } from "preact/hooks";
import { SelectField, TextField } from "../../components/Field.tsx";
import { Card } from "../../components/Page.tsx";
import type { Point } from "../../protocol/learnt.generated.ts";
import { call } from "../../store/python.ts";
import { formatNumber } from "../../strings/catalogue.ts";
import { roughPercent } from "../../strings/figures.ts";
import { visible } from "../../strings/visible.ts";
import { t } from "../../strings/inside.ts";
import { useLive } from "../../store/live.ts";
import { Pending } from "./Pending.tsx";
import { useSize } from "./size.ts";
import { Meter, quoted, Tile } from "./Tokens.tsx";

const FAMILIES = ["consonant", "vowel", "capital", "word", "digit", "mark"] as const;
const TALL = 1.55; // a label, in ems
const NUDGES = 60;

const tone = (family: Point["family"]) => ({ "--tone": `var(--series-${FAMILIES.indexOf(family) + 1})` });

/** Places in ems. Labels that would cover each other are nudged apart. */
function layOut(points: Point[], width: number, height: number) {
  const spread = (axis: "x" | "y", room: number) => {
    const [low, high] = [Math.min, Math.max].map((end) => end(...points.map((point) => point[axis])));
    return (point: Point) => 2 + ((point[axis] - low) / (high - low || 1)) * (room - 4);
  };
  const [across, down] = [spread("x", width), spread("y", height)];
  const spots = points.map((point) => {
    const wide = Math.max(0.6 * [...visible(point.label)].length + 0.7, TALL);
    return { point, wide, x: across(point), y: down(point) };
  });
  for (let round = 0; round < NUDGES; round++) {
    spots.forEach((a, n) => {
      for (const b of spots.slice(n + 1)) {
        const [x, y] = [(a.wide + b.wide) / 2 - Math.abs(a.x - b.x), TALL - Math.abs(a.y - b.y)];
        if (x <= 0 || y <= 0) continue;
        const axis = x < y ? "x" : "y";
        const push = (Math.min(x, y) / 2) * (a[axis] < b[axis] ? -1 : 1);
        [a[axis], b[axis]] = [a[axis] + push, b[axis] - push];
      }
      a.x = Math.min(Math.max(a.x, a.wide / 2), width - a.wide / 2);
      a.y = Math.min(Math.max(a.y, TALL / 2), height - TALL / 2);
    });
  }
  return spots;
}

function Plot({ points, chosen, onChoose }: { points: Point[]; chosen: Point; onChoose: (id: number) => void }) {
  const [box, { width, height }] = useSize<HTMLDivElement>();
  const spots = useMemo(() => layOut(points, width, height), [points, width, height]);
  const near = new Map(chosen.neighbours);
  const centre = spots.find(({ point }) => point === chosen)!;
  return (
    <div class="map" ref={box}>
      <svg viewBox={`0 0 ${width} ${height}`} role="img" aria-label={t("mapPicture", { count: points.length })}>
        {spots.map(
          ({ point, x, y }) => near.has(point.id) && <line key={point.id} x1={centre.x} y1={centre.y} x2={x} y2={y} />,
        )}
        {spots.map(({ point, wide, x, y }) => (
          <g
            key={point.id}
            class={point === chosen ? "chosen" : near.has(point.id) ? "near" : ""}
            style={{ ...tone(point.family), translate: `${x}px ${y}px` }}
            onClick={() => onChoose(point.id)}
          >
            <rect x={0.05 - wide / 2} y={0.05 - TALL / 2} width={wide - 0.1} height={TALL - 0.1} rx={TALL / 2} />
            <text y={0.35}>{visible(point.label)}</text>
          </g>
        ))}
      </svg>
    </div>
  );
}

export default function MapPage() {
  const [text, setText] = useState("");
  const [wanted, setWanted] = useState<number | null>(null);
  const answer = useLive(() => call("learnt.embeddings", { text }), [text]);
  if (!answer.value) return <Pending of={answer} />;
  const { points, width, kept } = answer.value;
  const find = (id: number | null) => points.find((point) => point.id === id);
  const typed = points.find(({ label }) => text.trim() && label.trim() === text.trim());
  const chosen = find(wanted) ?? typed ?? points.find(({ family }) => family === "vowel") ?? points[0];
  const key = (
    <ul class="families">
      {FAMILIES.filter((name) => points.some(({ family }) => family === name)).map((name) => (
        <li key={name} style={tone(name)}>
          {t(name)}
        </li>
      ))}
    </ul>
  );
  return (
    <div class="with-side">
      <Card title={t("map")} aside={key}>
        <Plot points={points} chosen={chosen} onChoose={setWanted} />
        <small data-testid="kept">{t("flattened", { width, share: roughPercent(kept) })}</small>
      </Card>
      <Card title={t("nearest", { token: quoted(chosen.label) })}>
        <ol class="ranking" data-testid="neighbours">
          {chosen.neighbours.map(([id, cosine]) => (
            <li key={id}>
              <Tile label={find(id)!.label} /> <Meter share={cosine} /> <span>{formatNumber(cosine, 3)}</span>
            </li>
          ))}
        </ol>
        <small>{t("cosine", { width })}</small>
        <SelectField
          label={t("chooseToken")}
          value={String(chosen.id)}
          options={points.map(({ id, label }) => ({ value: String(id), label: visible(label) }))}
          onChange={(id) => setWanted(Number(id))}
        />
        <TextField
          label={t("addToMap")}
          hint={t("addToMapHint")}
          value={text}
          onChange={(typed) => (setText(typed), setWanted(null))}
        />
      </Card>
    </div>
  );
}
