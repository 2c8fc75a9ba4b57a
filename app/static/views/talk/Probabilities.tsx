import { useState } from "preact/hooks";
import { SliderField } from "../../components/Field.tsx";
import { Notice } from "../../components/Notice.tsx";
import { Stat } from "../../components/Page.tsx";
import { Term } from "../../components/Term.tsx";
import { useAnswer } from "../../store/asking.ts";
import { maskedPieces } from "../../store/masking.ts";
import { call } from "../../store/python.ts";
import { figure, percent } from "../../strings/figures.ts";
import { t } from "../../strings/talk.ts";
import { visible } from "../../strings/visible.ts";
import { current, writing } from "./exchange.ts";

/** The latest answer's tokens, each shaded by how unlikely the model found it. */
export function Probabilities() {
  const [chosen, setChosen] = useState<number | null>(null);
  const exchange = current.value;
  const drawn = exchange?.answers[0].reply.value.ids ?? [];
  const ask = () =>
    call("talk.details", {
      prompt: exchange!.answers[0].prompt,
      sampling: { ...exchange!.sampling, max_tokens: drawn.length },
      drawn,
    });
  const { answer: tokens, problem } = useAnswer(drawn.length && !writing.value ? ask : null, [drawn]);
  if (problem) return <Notice kind="warning" text={problem} />;
  if (!drawn.length || !tokens?.length) return <p class="muted">{t("probabilitiesEmpty")}</p>;
  const index = Math.min(chosen ?? Infinity, tokens.length - 1);
  const { detail } = tokens[index];
  const [, ...labels] = maskedPieces([exchange!.answers[0].prompt.text, ...tokens.map(({ label }) => label)]);
  const figures = [
    ["probability", percent(detail.probability)],
    ["surprise", figure(detail.loss)],
    ["confidence", percent(detail.confidence)],
    ["draw", figure(detail.draw)],
  ] as const;
  return (
    <>
      <p class="muted">{t("probabilitiesHint")}</p>
      <p class="probabilities">
        {tokens.map((token, at) => (
          <span
            key={at}
            class={at === index ? "chosen" : ""}
            style={{ "--surprise": `${Math.round((1 - token.detail.probability) * 40)}%` }}
            onClick={() => setChosen(at)}
          >
            {labels[at].replaceAll("\n", "↵\n")}
          </span>
        ))}
      </p>
      <SliderField
        label={t("whichToken")}
        value={index + 1}
        min={1}
        max={tokens.length}
        onChange={(at) => setChosen(at - 1)}
      />
      <dl class="stats" aria-live="polite">
        <Stat label={t("token")}>
          <code data-testid="token">{visible(labels[index])}</code>
        </Stat>
        {figures.map(([name, value]) => (
          <Stat key={name} label={<Term help={t(`${name}Help`)}>{t(name)}</Term>}>
            <span data-testid={name}>{value}</span>
          </Stat>
        ))}
      </dl>
    </>
  );
}
