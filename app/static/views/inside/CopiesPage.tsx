import { useEffect, useState } from "preact/hooks";
import { SliderField, TextField } from "../../components/Field.tsx";
import { Card } from "../../components/Page.tsx";
import { model } from "../../store/model.ts";
import { call } from "../../store/python.ts";
import { number, text as isText } from "../../store/shapes.ts";
import { choice, writing } from "../../store/workspace/drafts.ts";
import { t } from "../../strings/inside.ts";
import { useLive } from "../../store/live.ts";
import { maskedPieces } from "../../store/masking.ts";
import { Respelt } from "../talk/Respelt.tsx";
import { Marked, shortest, useCopies } from "./Marked.tsx";
import { Pending } from "./Pending.tsx";

const TOKENS = 300;
const SHORT_TEXTS = 16;
const SOURCES = 6;

const opening = writing("copies-prompt", "", isText);
const heat = choice("copies-temperature", 0.6, number);

/** One long text, or several of a model that writes short ones. */
async function write(text: string, temperature: number, seed: number, signal: AbortSignal): Promise<string> {
  const prompt = model.value?.chats
    ? { text: "", chat: [{ role: "user" as const, content: text }], before: false }
    : { text, chat: [], before: false };
  const texts: string[] = [];
  for (let left = TOKENS; left > 0 && texts.length < SHORT_TEXTS;) {
    const sampling = { max_tokens: left, temperature, top_k: null, top_p: null, seed: seed + texts.length };
    const reply = await call("talk.write", { prompt, sampling }, signal);
    texts.push(prompt.text + reply.text);
    left -= reply.ids.length;
  }
  return texts.join("\n");
}

export default function CopiesPage() {
  const [prompt, temperature] = [opening.value, heat.value];
  const [asked, setAsked] = useState({ prompt, seed: 0 });
  const [leaving] = useState(() => new AbortController());
  useEffect(() => () => leaving.abort(), []);
  const written = useLive(() => write(asked.prompt, temperature, asked.seed, leaving.signal), [asked, temperature]);
  const { passages, problem } = useCopies(written.value);
  const copies = passages?.filter(({ source }) => source).sort((a, b) => b.text.length - a.text.length);
  const again = (event: Event) => {
    event.preventDefault();
    setAsked({ prompt, seed: asked.seed + SHORT_TEXTS });
  };
  return (
    <>
      <form class="card copy-form" onSubmit={again}>
        <TextField label={t("opening")} value={prompt} onChange={(typed) => (opening.value = typed)} />
        <SliderField
          label={t("temperature")}
          min={0}
          max={2}
          step={0.1}
          value={temperature}
          onChange={(chosen) => (heat.value = chosen)}
        />
        <SliderField
          label={t("shortest")}
          {...{ min: 5, max: 60, step: 1, value: shortest.value }}
          onChange={(value) => (shortest.value = value)}
        />
        <button class="primary">{t("writeAgain")}</button>
      </form>
      <Respelt text={prompt} />
      {written.value === undefined ? (
        <Pending of={written} />
      ) : (
        <div class="columns">
          <Card class="board" title={t("written")}>
            <Marked text={written.value} passages={passages} label={t("written")} />
          </Card>
          <Card class="sources" title={t("sources")}>
            {problem && <Pending of={{ problem }} />}
            {copies?.length === 0 && <p class="blank">{t("noSources")}</p>}
            {copies?.slice(0, SOURCES).map(({ text, source }, n) => {
              const [before, copy, after] = maskedPieces([source![0], text, source![1]]);
              return (
                <p key={n} data-testid="source">
                  {before && `…${before.slice(-40)}`}
                  <mark>{copy}</mark>
                  {after && `${after.slice(0, 40)}…`}
                </p>
              );
            })}
          </Card>
        </div>
      )}
    </>
  );
}
