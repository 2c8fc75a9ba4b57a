/** The whole model from left to right, with what the token has become at each place. */
import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Distribution, Guess } from "../../../protocol/inside.generated.ts";
import { roughPercent } from "../../../strings/figures.ts";
import { t } from "../../../strings/inside-token.ts";
import { Heat } from "../Heat.tsx";
import { Tile } from "../Tokens.tsx";
import { headColour, partName, share, type Seen, type Station } from "./stages.ts";
import { off } from "./text.ts";

const GLIMPSED = { tokens: 16, heads: 6, neurons: 96, numbers: 48 };

/** A row for each head: where it looks among the last tokens. Or the first of an MLP's neurons. */
function Glimpse({ station }: { station: Station }) {
  if (!("stage" in station)) return null;
  const { attention, neurons, result } = station.stage;
  const numbers = (neurons ?? result)?.subarray(0, GLIMPSED.neurons);
  if (!attention) return numbers ? <Heat class="glimpse" values={numbers} columns={12} /> : null;
  return (
    <span class="glimpse heads">
      {attention.heads.slice(0, GLIMPSED.heads).map((head, n) => (
        <Heat
          key={head}
          class={off.value.includes(head) ? "off" : ""}
          values={share(attention.weights, n, attention.heads.length).subarray(-GLIMPSED.tokens)}
          colour={headColour(n)}
          full={0.4}
        />
      ))}
    </span>
  );
}

function Stop(props: { name: string; state?: Float32Array | null; guess?: Guess; children: ComponentChildren }) {
  const { name, state, guess, children } = props;
  return (
    <li>
      <small>{name}</small>
      <div class="route-parts">{children}</div>
      <div class="route-state">{state && <Heat values={state.subarray(0, GLIMPSED.numbers)} />}</div>
      {guess && (
        <small class="route-guess">
          {t("guess")} <Tile label={guess.label} /> {roughPercent(guess.probability, 0)}
        </small>
      )}
    </li>
  );
}

interface Props {
  seen: Seen;
  distribution: Distribution;
  stations: Station[];
  at: number;
  onMove: (at: number) => void;
}

export function Route({ seen: { forward, guesses, tokens }, distribution, stations, at, onMove }: Props) {
  const list = useRef<HTMLOListElement>(null);
  useEffect(() => {
    const middle = (element: Element) => element.getBoundingClientRect().left + element.clientWidth / 2;
    list.current!.scrollLeft += middle(list.current!.querySelector("[aria-current]")!) - middle(list.current!);
  }, [at]);
  const pictures: Partial<Record<Station["kind"], ComponentChildren>> = {
    embedding: <Tile label={tokens.at(-1)!.label} />,
    guesses: <Tile label={distribution.candidates[0].label} />,
    probabilities: (
      <span class="glimpse bars">
        {distribution.candidates.slice(0, 6).map(({ probability }, n) => (
          <i key={n} style={{ height: `${100 * Math.sqrt(probability)}%` }} />
        ))}
      </span>
    ),
    draw: <Tile label={distribution.drawn.label} />,
  };
  const buttons = (wanted: (station: Station) => boolean) =>
    stations.map(
      (station, n) =>
        wanted(station) && (
          <button
            key={n}
            data-kind={station.kind}
            aria-current={n === at ? "step" : undefined}
            onClick={() => onMove(n)}
          >
            <span aria-hidden="true">{pictures[station.kind] ?? <Glimpse station={station} />}</span>
            {"stage" in station && <span class="visually-hidden">{t("layer", { layer: station.layer + 1 })}: </span>}
            {"stage" in station ? partName(station.stage) : t(station.kind)}
          </button>
        ),
    );
  return (
    <ol class="card route" ref={list} aria-label={t("route")}>
      <Stop name={t("in")} state={forward.entry.state} guess={guesses[0]?.[0]}>
        {buttons(({ kind }) => kind === "embedding")}
      </Stop>
      {forward.layers.map(({ state }, n) => (
        <Stop key={n} name={t("layer", { layer: n + 1 })} state={state} guess={guesses[n + 1]?.[0]}>
          {buttons((station) => "stage" in station && station.layer === n)}
        </Stop>
      ))}
      <Stop name={t("out")}>{buttons((station) => !("stage" in station) && station.kind !== "embedding")}</Stop>
    </ol>
  );
}
