/** The stages of a step that are about the weights, and their statistics. */
import { signal } from "@preact/signals";
import { useState } from "preact/hooks";
import { CheckField, SelectField } from "../../../components/Field.tsx";
import { Card } from "../../../components/Page.tsx";
import type { WeightChange } from "../../../protocol/learnt.generated.ts";
import { formatCount } from "../../../strings/catalogue.ts";
import { figure, roughPercent } from "../../../strings/figures.ts";
import { t } from "../../../strings/inside-step.ts";
import { Heat, HeatKey, usualSize } from "../Heat.tsx";
import { share } from "../token/stages.ts";
import { Meter } from "../Tokens.tsx";

interface Props {
  weights: WeightChange[];
}

const picked = signal("");

const count = ({ shape }: WeightChange) => shape.reduce((a, b) => a * b, 1);

function pooled(name: string, members: WeightChange[]) {
  const size = members.reduce((sum, weight) => sum + count(weight), 0);
  const usual = (part: "weights" | "gradients" | "changes") =>
    Math.hypot(...members.map((weight) => weight[part].norm)) / Math.sqrt(size);
  const largest = Math.max(...members.flatMap(({ weights }) => [weights.max, -weights.min]));
  return { name, size, largest, weight: usual("weights"), gradient: usual("gradients"), change: usual("changes") };
}

function byLayer(weights: WeightChange[]) {
  const groups = new Map<string, WeightChange[]>();
  for (const weight of weights) {
    const [whole, list, number] = weight.name.match(/^(.*?)\.(\d+)/) ?? [weight.name.split(".")[0]];
    const named = whole === "embedding" || whole === "head" || whole === "positions" ? t(whole) : whole;
    const name = list === "blocks" ? t("layer", { layer: Number(number) + 1 }) : named;
    groups.set(name, [...(groups.get(name) ?? []), weight]);
  }
  return [...groups].map(([name, members]) => pooled(name, members));
}

function cornersOf(weights: WeightChange[]) {
  const weight = weights.find(({ name }) => name === picked.value) ?? weights[Math.min(2, weights.length - 1)];
  const [now, gradient, change] = [0, 1, 2].map((n) => share(weight.corner, n, 3));
  // The weight that matters most to this batch is the one to follow.
  const at = gradient.reduce((best, value, n) => (Math.abs(value) > Math.abs(gradient[best]) ? n : best), 0);
  const [row, column] = [Math.floor(at / weight.columns), at % weight.columns];
  const [wide, tall] = [100 / weight.columns, (100 * weight.columns) / now.length];
  const ring = { left: `${column * wide}%`, top: `${row * tall}%`, width: `${wide}%`, height: `${tall}%` };
  const picker = (
    <SelectField
      label={t("corner")}
      value={weight.name}
      options={weights.map(({ name, shape }) => ({ value: name, label: `${name} (${shape.join(" × ")})` }))}
      onChange={(name) => (picked.value = name)}
    />
  );
  const corner = (title: string, values: Float32Array, full?: number) => (
    <figure class="corner">
      <div>
        <Heat values={values} columns={weight.columns} full={full} />
        <i style={ring} />
      </div>
      <figcaption>
        <strong>{title}</strong> <code>{figure(values[at])}</code>
      </figcaption>
    </figure>
  );
  return { now, gradient, change, at, place: { row: row + 1, column: column + 1 }, picker, corner };
}

export function Gradients({ weights }: Props) {
  const { now, gradient, at, place, picker, corner } = cornersOf(weights);
  const layers = byLayer(weights).reverse();
  const most = Math.max(...layers.map((layer) => layer.gradient));
  return (
    <div class="columns">
      <div class="stack">
        <h3>{t("backwards")}</h3>
        <ol class="ranking named">
          {layers.map((layer) => (
            <li key={layer.name}>
              <span>{layer.name}</span> <Meter share={layer.gradient / most} />
              <span>{figure(layer.gradient)}</span>
            </li>
          ))}
        </ol>
      </div>
      <div class="stack">
        {picker}
        <div class="corners">
          {corner(t("weights"), now)}
          {corner(t("gradients"), gradient)}
        </div>
        <p data-testid="ringed">{t(gradient[at] > 0 ? "goDown" : gradient[at] < 0 ? "goUp" : "stay", place)}</p>
        <HeatKey />
      </div>
    </div>
  );
}

export function Update({ weights }: Props) {
  const { now, gradient, change, at, picker, corner } = cornersOf(weights);
  const next = now.map((value, n) => value + change[n]);
  return (
    <div class="update">
      <div class="stack">
        {picker}
        <small>
          {t("magnified")} {gradient[at] * change[at] > 0 && t("outvoted")}
        </small>
        <HeatKey />
      </div>
      <div class="corners">
        {corner(t("weights"), now, usualSize(next))} <span>+</span>
        {corner(t("change"), change)} <span>=</span>
        {corner(t("newWeights"), next)}
      </div>
    </div>
  );
}

export function LayerStatistics({ weights }: Props) {
  const [each, setEach] = useState(false);
  const rows = each ? weights.map((weight) => pooled(weight.name, [weight])) : byLayer(weights);
  const measures = ["weight", "gradient"] as const;
  const most = measures.map((measure) => Math.max(...rows.map((row) => row[measure])));
  const toggle = <CheckField label={t("each")} value={each} onChange={setEach} />;
  return (
    <Card title={t("statistics")} aside={toggle}>
      <p class="muted">{t("statisticsStory")}</p>
      <div class="scroll" tabIndex={0} role="group" aria-label={t("statistics")}>
        <table class="layer-statistics">
          <thead>
            <tr>
              {(["part", "count", "usualWeight", "usualGradient", "largest", "moves"] as const).map((name) => (
                <th key={name}>{t(name)}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => (
              <tr key={row.name}>
                <th scope="row">{row.name}</th>
                <td>{formatCount(row.size)}</td>
                {measures.map((measure, n) => (
                  <td key={measure}>
                    {figure(row[measure])} <Meter share={row[measure] / most[n]} />
                  </td>
                ))}
                <td>{figure(row.largest)}</td>
                <td>{row.weight ? roughPercent(row.change / row.weight, 2) : "–"}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Card>
  );
}
