/** The stages that are only looked at. */
import type { Distribution, Followed, ForwardPass } from "../../../protocol/inside.generated.ts";
import { formatNumber } from "../../../strings/catalogue.ts";
import { roughPercent } from "../../../strings/figures.ts";
import { t } from "../../../strings/inside-token.ts";
import { Heat, HeatKey, usualSize, Vector } from "../Heat.tsx";
import { quoted, Tile } from "../Tokens.tsx";
import { share, type PartStation, type Seen } from "./stages.ts";

const EMBEDDINGS = 8;
const NEURON_ROWS = 0.22; // for each column

export function Embedding({ seen: { forward, tokens } }: { seen: Seen }) {
  const { embeddings, recent } = forward;
  if (!embeddings) return <p class="blank">{t("noTable")}</p>;
  const [shown, full] = [tokens.slice(-EMBEDDINGS), usualSize(embeddings)];
  const row = (n: number) => share(embeddings, recent - shown.length + n, recent);
  return (
    <>
      <ol class="embeddings">
        {shown.map(({ id, label }, n) => (
          <li key={n}>
            <Tile label={label} />
            <small>{t("row", { id })}</small>
            <Heat values={row(n)} full={full} />
          </li>
        ))}
      </ol>
      <Vector
        title={t("numbersOf", { token: quoted(shown.at(-1)!.label) })}
        values={row(shown.length - 1)}
        full={full}
      />
      <HeatKey />
    </>
  );
}

/** What a part of a layer finds and adds. After the layer's last part comes the sum. */
export function Part({ station: { stage, layer }, forward }: { station: PartStation; forward: ForwardPass }) {
  const { neurons, result, residual, attention } = stage;
  const { stages, state } = forward.layers[layer];
  const after = stage === stages.at(-1) && !attention && state;
  const firing = neurons && t("firing", { on: neurons.filter((value) => value > 0).length, all: neurons.length });
  const columns = neurons ? 2 ** Math.round(Math.log2(neurons.length / NEURON_ROWS) / 2) : 0;
  return (
    <>
      {neurons && (
        <figure class="vector">
          <figcaption>
            <strong>{t("neurons")}</strong> <small data-testid="firing">{firing}</small>
          </figcaption>
          <div class="neurons" style={{ "--columns": columns, "--rows": Math.ceil(neurons.length / columns) }}>
            <Heat values={neurons} columns={columns} full={usualSize(neurons) / 3} />
          </div>
        </figure>
      )}
      {result && <Vector title={t(residual ? "adds" : "gives")} values={result} />}
      {after && <Vector title={t("after", { layer: layer + 1 })} values={after} />}
      {!attention && <HeatKey />}
    </>
  );
}

export function Lens({ guesses, best }: { guesses: Followed["guesses"]; best: number }) {
  return (
    <div class="scroll" tabIndex={0} role="group" aria-label={t("guesses")}>
      <table class="lens">
        <tbody>
          {guesses.map(
            (row, layer) =>
              row && (
                <tr key={layer}>
                  <th scope="row">{layer ? t("layer", { layer }) : t("embedding")}</th>
                  {row.map(({ id, label, probability }) => (
                    <td key={id} class={id === best ? "best" : ""} style={{ "--shade": Math.sqrt(probability) }}>
                      <Tile label={label} /> <small>{roughPercent(probability)}</small>
                    </td>
                  ))}
                </tr>
              ),
          )}
        </tbody>
      </table>
    </div>
  );
}

export function Arithmetic({ distribution }: { distribution: Distribution }) {
  return (
    <div class="scroll" tabIndex={0} role="group" aria-label={t("probabilities")}>
      <table class="arithmetic">
        <thead>
          <tr>
            {(["token", "logit", "softmax", "afterTemperature", "afterTopP"] as const).map((name) => (
              <th key={name}>{t(name)}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {distribution.candidates.slice(0, 8).map(({ id, label, logit, plain, tempered, probability }) => (
            <tr key={id}>
              <th scope="row">
                <Tile label={label} />
              </th>
              <td>{formatNumber(logit, 2)}</td>
              {[plain, tempered, probability].map((value, n) => (
                <td key={n} class="shaded" style={{ "--shade": value }}>
                  {value ? roughPercent(value) : t("cut")}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
