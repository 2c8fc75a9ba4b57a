import { useEffect, useState } from "preact/hooks";
import { CheckField, NumberField } from "../../components/Field.tsx";
import type { Continuation } from "../../protocol/talk.generated.ts";
import { maskedPieces } from "../../store/masking.ts";
import { attempt } from "../../store/notices.ts";
import { call } from "../../store/python.ts";
import { flag, having, number, orNull } from "../../store/shapes.ts";
import { choice } from "../../store/workspace/drafts.ts";
import { percent } from "../../strings/figures.ts";
import { t } from "../../strings/talk.ts";
import { chatting, latest, promptFor, typed } from "./exchange.ts";

const USUAL = { beams: 4, max_tokens: 12 };

const form = choice(
  "beams",
  { beams: null as number | null, length: null as number | null, wholeWords: true },
  having({ beams: orNull(number), length: orNull(number), wholeWords: flag }),
);
const set = (name: keyof typeof form.value) => (value: unknown) => (form.value = { ...form.value, [name]: value });

export function Beams() {
  const { beams, length, wholeWords } = form.value;
  const [searching, setSearching] = useState<AbortController | null>(null);
  const [found, setFound] = useState<{ start: string; list: Continuation[] } | null>(null);
  useEffect(() => () => searching?.abort(), [searching]);
  const search = async () => {
    const controller = new AbortController();
    setSearching(controller);
    const sent = chatting.value && !typed.value && latest.value?.answers[0].prompt;
    const request = {
      prompt: sent || promptFor(typed.value),
      search: { beams: beams ?? USUAL.beams, max_tokens: length ?? USUAL.max_tokens },
      whole_words: wholeWords,
    };
    const list = await attempt(() => call("talk.beams", request, controller.signal));
    if (list) setFound({ start: request.prompt.text.slice(-40), list });
    setSearching(null);
  };
  return (
    <>
      <p class="muted">{t("beamsHint")}</p>
      <div class="row action">
        <NumberField
          label={t("beamCount")}
          value={beams}
          placeholder={USUAL.beams}
          whole
          min={1}
          onChange={set("beams")}
        />
        <NumberField
          label={t("beamLength")}
          value={length}
          placeholder={USUAL.max_tokens}
          whole
          min={1}
          onChange={set("length")}
        />
        <button onClick={searching ? () => searching.abort() : search}>{t(searching ? "giveUp" : "search")}</button>
      </div>
      <CheckField label={t("wholeWords")} value={wholeWords} onChange={set("wholeWords")} />
      {found && (
        <table class="beams">
          <thead>
            <tr>
              <th>{t("continuation")}</th>
              <th>{t("probability")}</th>
            </tr>
          </thead>
          <tbody>
            {found.list.map(({ text, log_probability }) => {
              const [start, rest] = maskedPieces([found.start, text]);
              return (
                <tr key={text}>
                  <td>
                    <span class="muted">{start}</span>
                    <span data-testid="beam">{rest}</span>
                  </td>
                  <td>{percent(Math.exp(log_probability))}</td>
                </tr>
              );
            })}
          </tbody>
        </table>
      )}
    </>
  );
}
