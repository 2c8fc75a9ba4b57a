import { useState } from "preact/hooks";
import { Icon } from "../../../components/Icon.tsx";
import type { Distribution } from "../../../protocol/inside.generated.ts";
import { call } from "../../../store/python.ts";
import { roughPercent } from "../../../strings/figures.ts";
import { t } from "../../../strings/inside-token.ts";
import { useLatest, useLive } from "../../../store/live.ts";
import { Pending } from "../Pending.tsx";
import { quoted } from "../Tokens.tsx";
import { Walk } from "../Walk.tsx";
import { Attention } from "./Attention.tsx";
import { Arithmetic, Embedding, Lens, Part } from "./Details.tsx";
import { NextToken } from "./NextToken.tsx";
import { Route } from "./Route.tsx";
import { stationsOf, titleOf, type Seen, type Station } from "./stages.ts";
import { given, goOn, off, place, seed, temperature, tokens, topP } from "./text.ts";
import { TextBoard } from "./TextBoard.tsx";
import "./token.css";
import { Wheel } from "./Wheel.tsx";

async function follow(): Promise<Seen> {
  const text = tokens.value.slice(0, place.value + 1);
  const followed = await call("inside.follow", { ids: text.map(({ id }) => id), off: off.value, given: given.value });
  return { ...followed, tokens: text.slice(-followed.forward.tokens), place: text.length - 1 };
}

/** Each token after the prompt takes the seed's next random number, as it does when the model writes. */
async function weigh(seen: Seen) {
  const turn = seen.place + 1 - given.value;
  const sampling = {
    max_tokens: 1 + (turn < 0 ? tokens.value.length - turn : turn),
    temperature: temperature.value,
    top_k: null,
    top_p: topP.value,
    seed: seed.value,
  };
  return { ...(await call("inside.distribution", { logits: seen.forward.logits, sampling, usual: seen.usual })), seen };
}

function Detail({
  station,
  seen,
  distribution,
  onAdd,
}: {
  station: Station;
  seen: Seen;
  distribution: Distribution;
  onAdd: () => void;
}) {
  if ("stage" in station) {
    const { attention } = station.stage;
    const { shift, candidates } = distribution;
    const note =
      shift === null ? undefined : t("nowBest", { share: roughPercent(shift), token: quoted(candidates[0].label) });
    return (
      <>
        {attention && <Attention attention={attention} tokens={seen.tokens} recent={seen.forward.recent} note={note} />}
        <Part station={station} forward={seen.forward} />
      </>
    );
  }
  if (station.kind === "embedding") return <Embedding seen={seen} />;
  if (station.kind === "guesses") return <Lens guesses={seen.guesses} best={distribution.candidates[0].id} />;
  return station.kind === "probabilities" ? (
    <Arithmetic distribution={distribution} />
  ) : (
    <Wheel distribution={distribution} onAdd={onAdd} />
  );
}

export default function TokenPage() {
  const [wanted, setWanted] = useState(0);
  const followed = useLive(tokens.value.length ? follow : null, [tokens.value, place.value, off.value]);
  const latest = followed.value;
  const weighed = useLatest(latest ? () => weigh(latest) : null, [latest, temperature.value, topP.value, seed.value]);
  const distribution = followed.problem ? undefined : weighed.value;
  // Until the answer for this token is here, the bars on show belong to another.
  const current =
    distribution?.seen.place === place.value && distribution.seen.tokens.at(-1) === tokens.value[place.value];
  const add = () => current && goOn(distribution.drawn);
  const draw = (
    <button class="primary" onClick={add}>
      <Icon name="play" /> {t("drawNext")}
    </button>
  );
  const stations = distribution ? stationsOf(distribution.seen) : [];
  const at = Math.min(wanted, stations.length - 1);
  const story = () => t(`${stations[at].kind}Story`, { token: quoted(distribution!.seen.tokens.at(-1)!.label) });
  return (
    <>
      <TextBoard seen={distribution?.seen.tokens.length}>{draw}</TextBoard>
      {distribution ? (
        <div class="stack" data-testid="forward-pass" data-step={distribution.seen.step} aria-busy={!current}>
          <Route seen={distribution.seen} distribution={distribution} stations={stations} at={at} onMove={setWanted} />
          <div class="token-columns">
            <Walk title={titleOf(stations[at])} story={story()} at={at} count={stations.length} onMove={setWanted}>
              <Detail station={stations[at]} seen={distribution.seen} distribution={distribution} onAdd={add} />
            </Walk>
            <NextToken distribution={distribution} onChoose={(token) => current && goOn(token)} />
          </div>
        </div>
      ) : (
        <Pending of={followed.problem ? followed : weighed} />
      )}
    </>
  );
}
