import { Advanced } from "../../components/Advanced.tsx";
import { Field, NumberField, SliderField } from "../../components/Field.tsx";
import { Icon } from "../../components/Icon.tsx";
import { Card, Intro, NoModel } from "../../components/Page.tsx";
import type { Sampling } from "../../protocol/generate.generated.ts";
import { model } from "../../store/model.ts";
import { attempt } from "../../store/notices.ts";
import { t } from "../../strings/talk.ts";
import { complete, completion, DEFAULT_LENGTH, prompt, sampling, writing } from "./completion.ts";

function bound(name: keyof Sampling) {
  return {
    value: sampling.value[name] ?? null,
    min: 0,
    onChange: (value: number | null) => (sampling.value = { ...sampling.value, [name]: value ?? undefined }),
  };
}

function submit(event: Event): void {
  event.preventDefault();
  if (writing.value) writing.value.abort();
  else void attempt(complete);
}

function PromptForm() {
  return (
    <form class="card" onSubmit={submit} noValidate>
      <Field label={t("prompt")} hint={t("promptHint")}>
        {(control) => (
          <textarea
            {...control}
            rows={4}
            value={prompt.value}
            onInput={({ currentTarget }) => (prompt.value = currentTarget.value)}
            onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && submit(event)}
          />
        )}
      </Field>
      <SliderField
        {...bound("temperature")}
        value={sampling.value.temperature ?? 0}
        label={t("temperature")}
        hint={t("temperatureHint")}
        max={2}
        step={0.05}
      />
      <Advanced>
        <NumberField {...bound("max_tokens")} label={t("length")} hint={t("lengthHint")} placeholder={DEFAULT_LENGTH} />
        <NumberField {...bound("seed")} label={t("seed")} hint={t("seedHint")} />
        <NumberField {...bound("top_k")} label={t("topK")} hint={t("topKHint")} />
        <NumberField {...bound("top_p")} label={t("topP")} hint={t("topPHint")} max={1} step={0.05} />
      </Advanced>
      <button class={`large ${writing.value ? "danger" : "primary"}`}>
        <Icon name={writing.value ? "stop" : "play"} />
        {writing.value ? t("stop") : t("generate")}
      </button>
    </form>
  );
}

function Answer() {
  const shown = completion.value;
  return (
    <Card class="board" title={t("board")} aside={<span>{model.value?.name}</span>}>
      {shown ? (
        <pre class="writing" tabIndex={0} role="log" aria-label={t("board")} aria-busy={Boolean(writing.value)}>
          <mark>{shown.prompt}</mark>
          <span data-testid="completion">{shown.text}</span>
        </pre>
      ) : (
        <p class="blank">{t("boardEmpty")}</p>
      )}
    </Card>
  );
}

export default function TalkView() {
  return (
    <>
      <Intro title={t("title")} lead={t("lead")} />
      {model.value ? (
        <div class="columns">
          <PromptForm />
          <Answer />
        </div>
      ) : (
        <NoModel />
      )}
    </>
  );
}
