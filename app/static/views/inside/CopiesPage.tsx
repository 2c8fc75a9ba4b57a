import { useEffect, useState } from "preact/hooks";
import { SliderField, TextField } from "../../components/Field.tsx";
import { Card } from "../../components/Page.tsx";
import { model } from "../../store/model.ts";
import { call } from "../../store/python.ts";
import { t } from "../../strings/inside.ts";
import { useLive } from "../../store/live.ts";
import { Respelt } from "../talk/Respelt.tsx";
import { Marked, shortest, useCopies } from "./Marked.tsx";
import { Pending } from "./Pending.tsx";

const TOKENS = 300;
const SHORT_TEXTS = 16;
const SOURCES = 6;

/** One long text, or several of a model that writes short ones. */
async function write(text: string, temperature: number, seed: number, signal: AbortSignal): Promise<string> {
  const prompt = model.value?.chats
    ? { text: "", chat: [{ role: "user" as const, content: text }], before: false }
    : { text, chat: [], before: false };
  const texts: string[] = [];
  for (let left = TOKENS; left > 0 && texts.length < SHORT_TEXTS;) {
    const sampling = { max_tokens: left, temperature, top_k: null, top_p: null, seed: seed + texts.length };
    const reply = await call("generate.write", { prompt, sampling }, signal);
    texts.push(prompt.text + reply.text);
    left -= reply.ids.length;
  }
  return texts.join("\n");
}

export default function CopiesPage() {
  const [prompt, setPrompt] = useState("");
  const [asked, setAsked] = useState({ prompt, seed: 0 });
  const [temperature, setTemperature] = useState(0.6);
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
        <TextField label={t("opening")} value={prompt} onChange={setPrompt} />
        <SliderField
          label={t("temperature")}
          min={0}
          max={2}
          step={0.1}
          value={temperature}
          onChange={setTemperature}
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
            {copies?.slice(0, SOURCES).map(({ text, source }, n) => (
              <p key={n} data-testid="source">
                {source![0] && `…${source![0].slice(-40)}`}
                <mark>{text}</mark>
                {source![1] && `${source![1].slice(0, 40)}…`}
              </p>
            ))}
          </Card>
        </div>
      )}
    </>
  );
}
