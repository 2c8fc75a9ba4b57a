import { useState } from "preact/hooks";
import { Field } from "../../components/Field.tsx";
import { Card, Stat } from "../../components/Page.tsx";
import { Term } from "../../components/Term.tsx";
import type { Surprise } from "../../protocol/inside.generated.ts";
import { call } from "../../store/python.ts";
import { either, flag, having, number, text as isText } from "../../store/shapes.ts";
import { writing } from "../../store/workspace/drafts.ts";
import { formatNumber } from "../../strings/catalogue.ts";
import { roughPercent } from "../../strings/figures.ts";
import { t } from "../../strings/inside.ts";
import { useLatest, useLive } from "../../store/live.ts";
import { Pending } from "./Pending.tsx";
import { Guesses, LeftOut, quoted, TokenText } from "./Tokens.tsx";

/** What the user typed, or which passage of the model's own text to show. */
const source = writing<string | { held_out: boolean; seed: number }>(
  "surprising",
  { held_out: true, seed: 0 },
  either(isText, having({ held_out: flag, seed: number })),
);

function Coloured({ surprise }: { surprise: Surprise }) {
  const { texts, loss, blind } = surprise;
  const all = texts.flatMap((text) => text.map((token, n) => ({ ...token, text, n })));
  const [wanted, setWanted] = useState<number | null>(null);
  const worst = all.reduce((best, token, n) => ((token.loss ?? 0) > (all[best].loss ?? 0) ? n : best), 0);
  const place = wanted !== null && wanted < all.length ? wanted : worst;
  const expected = useLatest(async () => {
    const token = all[place];
    const ids = token.text.slice(0, token.n).map(({ id }) => id);
    return { token, guesses: ids.length ? await call("inside.expected", { ids }) : [] };
  }, [surprise, place]).value;
  const figures = (value: number) => ({ share: roughPercent(Math.exp(-value)), loss: formatNumber(value, 2) });
  const shown = all.map(({ label, loss, text, n }) => ({
    label,
    shade: Math.min((loss ?? 0) / (1.3 * blind), 1),
    note: loss === null ? undefined : t("chanceAndSurprise", figures(loss)),
    breaks: label.endsWith("\n") || n === text.length - 1,
  }));
  const token = expected?.token;
  const key = (
    <small class="heat-key one-way">
      {t("foreseen")} <i /> {t("surprised")}
    </small>
  );
  return (
    <div class="with-side">
      <Card title={t("coloured")} aside={key}>
        <TokenText class="prose" label={t("coloured")} tokens={shown} chosen={place} onChoose={setWanted} />
        <dl class="stats">
          <Stat
            label={
              <Term help={t("surpriseHelp")} entry="surprise">
                {t("meanSurprise")}
              </Term>
            }
          >
            <span data-testid="mean-surprise">{loss === null ? "–" : formatNumber(loss, 3)}</span>
          </Stat>
          <Stat label={t("blind")}>{formatNumber(blind, 3)}</Stat>
        </dl>
      </Card>
      <Card title={t("instead")}>
        {token && (
          <p>
            {token.loss === null
              ? t("unpredicted", { token: quoted(token.label) })
              : t("came", { token: quoted(token.label), ...figures(token.loss) })}
          </p>
        )}
        {expected && <Guesses label={t("instead")} guesses={expected.guesses} />}
        <small>{t("pickToken")}</small>
      </Card>
    </div>
  );
}

export default function SurprisePage() {
  const wanted = source.value;
  const { value: passage, problem } = useLatest(
    typeof wanted === "string" ? null : () => call("learnt.passage", { characters: 300, ...wanted }),
    [wanted],
  );
  const text = typeof wanted === "string" ? wanted : passage === "" ? t("sampleText") : passage;
  const answer = useLive(text === undefined ? null : () => call("inside.surprise", { text }), [text]);
  const fetch = (held_out: boolean) => (source.value = { held_out, seed: Math.floor(Math.random() * 1e6) });
  const surprise = answer.value;
  return (
    <>
      <section class="card">
        <Field label={t("anyText")} disabled={text === undefined && !problem}>
          {(control) => (
            <textarea
              {...control}
              rows={3}
              value={text ?? ""}
              onInput={({ currentTarget }) => (source.value = currentTarget.value)}
            />
          )}
        </Field>
        <div class="row">
          {passage !== "" && <button onClick={() => fetch(false)}>{t("seenText")}</button>}
          {passage !== "" && <button onClick={() => fetch(true)}>{t("unseenText")}</button>}
          <button onClick={() => (source.value = [...(text ?? "")].reverse().join(""))}>{t("reverse")}</button>
          <LeftOut unknown={surprise?.unknown} />
        </div>
      </section>
      {surprise ? surprise.texts.length > 0 && <Coloured surprise={surprise} /> : <Pending of={answer} />}
    </>
  );
}
