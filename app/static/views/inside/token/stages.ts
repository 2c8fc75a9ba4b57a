/** The stages of a token's way, in order. */
import type { Followed, Stage } from "../../../protocol/inside.generated.ts";
import type { Token } from "../../../protocol/shared.generated.ts";
import { t } from "../../../strings/inside-token.ts";

/** An answer, with the text that it is about. */
export interface Seen extends Followed {
  /** The tokens in the model's window. The last is the one that is followed. */
  tokens: Token[];
  /** Of that token, in the whole text. */
  place: number;
}

export type Station = { kind: "embedding" | "guesses" | "probabilities" | "draw" } | PartStation;

export interface PartStation {
  kind: Stage["kind"];
  layer: number;
  stage: Stage;
}

export function stationsOf({ forward, guesses }: Followed): Station[] {
  const parts = forward.layers.flatMap(({ stages }, layer) =>
    stages.map((stage) => ({ kind: stage.kind, layer, stage })),
  );
  const lens = guesses.some(Boolean) ? [{ kind: "guesses" } as const] : [];
  return [{ kind: "embedding" }, ...parts, ...lens, { kind: "probabilities" }, { kind: "draw" }];
}

/** A part that is neither attention nor an MLP goes by its name in the code. */
export const partName = ({ kind, name }: Stage) => (kind === "other" ? name.replace(/.*\.(?=\D)/, "") : t(kind));

export const titleOf = (station: Station) =>
  "stage" in station ? t("partOf", { layer: station.layer + 1, part: partName(station.stage) }) : t(station.kind);

export const headColour = (head: number) => `--series-${[3, 4, 5, 2, 1, 6][head % 6]}`;

/** The nth of `count` equal parts. */
export const share = (values: Float32Array, n: number, count: number) =>
  values.subarray((n * values.length) / count, ((n + 1) * values.length) / count);
