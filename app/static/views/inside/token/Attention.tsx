import { useState } from "preact/hooks";
import type { Attending } from "../../../protocol/inside.generated.ts";
import type { Token } from "../../../protocol/shared.generated.ts";
import { roughPercent } from "../../../strings/figures.ts";
import { visible } from "../../../strings/visible.ts";
import { t } from "../../../strings/inside-token.ts";
import { Heat } from "../Heat.tsx";
import { useSize } from "../size.ts";
import { Meter, quoted, Tile } from "../Tokens.tsx";
import { headColour, share } from "./stages.ts";
import { off, toggle } from "./text.ts";

const LETTER = 0.6; // the width of one, in ems
const ARCS = 6.5; // their greatest height
const MATCHES = 4;

const strongest = (weights: Float32Array) => [...weights.keys()].sort((a, b) => weights[b] - weights[a]);

/** Lines from the last token to those before it, as thick as its attention. What does not fit is one "…". */
function Arcs({ tokens, weights, label }: { tokens: Token[]; weights: Float32Array; label: string }) {
  const [box, { width }] = useSize<HTMLDivElement>();
  const cells: { text: string; weight: number; x: number; span: number }[] = [];
  for (let n = tokens.length - 1, x = width; n >= 0; n--) {
    const text = visible(tokens[n].label);
    const span = Math.max([...text].length * LETTER + 0.5, 1.45);
    if (x - span < (n ? 1.5 : 0) && cells.length) {
      cells.push({ text: "…", weight: weights.subarray(0, n + 1).reduce((a, b) => a + b), x: x - 1.5, span: 1.5 });
      break;
    }
    cells.push({ text, weight: weights[n], x: (x -= span), span });
  }
  const left = cells.at(-1)!.x / 2;
  const from = cells[0].x + cells[0].span / 2;
  return (
    <div class="arcs" ref={box}>
      <svg viewBox={`${left} ${-ARCS} ${width} ${ARCS + 3}`} role="img" aria-label={label}>
        {cells.map(({ text, weight, x, span }, n) => {
          const to = x + span / 2;
          const [rise, loop] = n ? [1.25 * ARCS * ((from - to) / width) ** 0.45, 0] : [1.6, 1.1];
          return (
            <g key={n} class={n ? "" : "asking"}>
              <path
                d={`M${from} 0C${from + loop} ${-rise} ${to - loop} ${-rise} ${to} 0`}
                stroke-width={0.02 + 0.8 * weight ** 0.75}
                opacity={Math.min(0.12 + 3 * weight, 0.85)}
              />
              <rect
                x={x + 0.06}
                y={0.1}
                width={span - 0.12}
                height={1.75}
                rx={0.3}
                fill-opacity={0.5 * weight ** 0.6}
              />
              <text x={to} y={1.32}>
                {text}
              </text>
              {weight >= 0.05 && (
                <text class="figure" x={to} y={2.7}>
                  {roughPercent(weight, 0).replace(/\s/, "")}
                </text>
              )}
            </g>
          );
        })}
      </svg>
    </div>
  );
}

function Matches({ attention, head, tokens, recent }: Props & { head: number }) {
  const of = (values: Float32Array) => share(values, head, attention.heads.length);
  const { queries, keys, values } = attention;
  const weights = of(attention.weights).subarray(-recent);
  const vectors = queries && keys && values;
  return (
    <details class="advanced">
      <summary>{t("how")}</summary>
      <div class="stack">
        <p class="muted">{t(vectors ? "howStory" : "howOwn")}</p>
        <table class="matches">
          <thead>
            <tr>
              <th>{t("token")}</th>
              <th>{t("distance")}</th>
              {vectors && <th>{t("key")}</th>}
              <th>{t("attention")}</th>
              {vectors && <th>{t("value")}</th>}
            </tr>
          </thead>
          <tbody>
            {vectors && (
              <tr>
                <th scope="row" colSpan={2}>
                  {t("query", { token: quoted(tokens.at(-1)!.label) })}
                </th>
                <td>
                  <Heat values={of(queries)} />
                </td>
                <td colSpan={2} />
              </tr>
            )}
            {strongest(weights)
              .slice(0, MATCHES)
              .map((n) => (
                <tr key={n} data-testid="match">
                  <th scope="row">
                    <Tile label={tokens.at(n - recent)!.label} />
                  </th>
                  <td>{recent - 1 - n}</td>
                  {vectors && (
                    <td>
                      <Heat values={share(of(keys), n, recent)} />
                    </td>
                  )}
                  <td>
                    {roughPercent(weights[n])} <Meter share={weights[n]} />
                  </td>
                  {vectors && (
                    <td>
                      <Heat values={share(of(values), n, recent)} />
                    </td>
                  )}
                </tr>
              ))}
          </tbody>
        </table>
      </div>
    </details>
  );
}

interface Props {
  attention: Attending;
  tokens: Token[];
  recent: number;
}

export function Attention({ attention, tokens, recent, note }: Props & { note?: string }) {
  const [wanted, setWanted] = useState(0);
  const count = attention.heads.length;
  const chosen = Math.min(wanted, count - 1);
  const habit = (head: number) => {
    const weights = share(attention.weights, head, count);
    const [best] = strongest(weights);
    const [back, token] = [tokens.length - 1 - best, quoted(tokens[best].label)];
    return t(back ? "looksAt" : "looksAtItself", { share: roughPercent(weights[best], 0), token, back });
  };
  const tone = (head: number) => ({ "--tone": `var(${headColour(head)})` });
  const silent = (head: number) => off.value.includes(attention.heads[head]);
  return (
    <>
      <div style={tone(chosen)} class={silent(chosen) ? "off" : ""}>
        <Arcs
          tokens={tokens}
          weights={share(attention.weights, chosen, count)}
          label={`${t("head", { head: chosen + 1 })}: ${habit(chosen)}`}
        />
      </div>
      <ul class="head-cards">
        {attention.heads.map((number, n) => (
          <li key={number} style={tone(n)} class={silent(n) ? "silent" : ""}>
            <button aria-pressed={n === chosen} onClick={() => setWanted(n)}>
              <Heat values={share(attention.patterns, n, count)} columns={recent} full={0.5} colour={headColour(n)} />
              <strong>{t("head", { head: n + 1 })}</strong>
              <small>{habit(n)}</small>
            </button>
            <label>
              <input type="checkbox" role="switch" checked={!silent(n)} onChange={() => toggle(number)} />
              <span class="visually-hidden">{t("head", { head: n + 1 })}</span>
              <span aria-hidden="true">{t(silent(n) ? "isOff" : "isOn")}</span>
            </label>
          </li>
        ))}
      </ul>
      {note && <p class="switched shift-note">{note}</p>}
      <small>{t("patterns")}</small>
      <Matches attention={attention} head={chosen} tokens={tokens} recent={recent} />
    </>
  );
}
