import { Advanced } from "../../components/Advanced.tsx";
import { CheckField, Field, NumberField, SelectField, SliderField, TextField } from "../../components/Field.tsx";
import { Icon } from "../../components/Icon.tsx";
import type { Sampling } from "../../protocol/shared.generated.ts";
import { model } from "../../store/model.ts";
import { attempt } from "../../store/notices.ts";
import { t } from "../../strings/talk.ts";
import * as talk from "./exchange.ts";
import { Respelt } from "./Respelt.tsx";

const { chatting, sampling, typed, writing } = talk;

function bound(name: keyof Sampling) {
  return {
    value: sampling.value[name] ?? null,
    onChange: (value: number | null) => (sampling.value = { ...sampling.value, [name]: value ?? undefined }),
  };
}

const nothingToSend = () => chatting.value && !typed.value.trim();

function submit(event: Event): void {
  event.preventDefault();
  if (writing.value) writing.value.abort();
  else if (!nothingToSend()) void attempt(() => talk.ask());
}

function onKeyDown(event: KeyboardEvent): void {
  const sends = chatting.value ? !event.shiftKey && !event.isComposing : event.ctrlKey || event.metaKey;
  if (event.key !== "Enter" || !sends) return;
  event.preventDefault();
  if (!writing.value) submit(event);
}

function Settings() {
  return (
    <Advanced>
      <NumberField
        {...bound("max_tokens")}
        whole
        min={1}
        label={t("length")}
        hint={t("lengthHint")}
        placeholder={talk.DEFAULT_LENGTH}
      />
      <NumberField {...bound("seed")} whole label={t("seed")} hint={t("seedHint")} />
      <NumberField {...bound("top_k")} whole label={t("topK")} hint={t("topKHint")} />
      <NumberField {...bound("top_p")} label={t("topP")} hint={t("topPHint")} max={1} />
      {chatting.value && (
        <TextField
          label={t("instruction")}
          hint={t("instructionHint")}
          value={talk.instruction.value}
          onChange={(text) => (talk.instruction.value = text)}
        />
      )}
    </Advanced>
  );
}

export function PromptForm() {
  const busy = Boolean(writing.value);
  return (
    <form class="card" onSubmit={submit} noValidate>
      <SelectField
        label={t("mode")}
        value={chatting.value ? "chat" : "complete"}
        options={(["complete", "chat"] as const).map((value) => ({ value, label: t(value) }))}
        disabled={busy}
        onChange={(mode) => talk.chooseMode(mode === "chat")}
      />
      {chatting.value && !model.value?.chats && (
        <p class="muted">
          {t("cannotChat")} <a href="#tune/supervised">{t("teachIt")}</a>
        </p>
      )}
      {chatting.value && model.value?.chats && !model.value.follows_up && <p class="muted">{t("noMemory")}</p>}
      <Field label={t(chatting.value ? "message" : "prompt")} hint={t(chatting.value ? "messageHint" : "promptHint")}>
        {(control) => (
          <textarea
            {...control}
            rows={3}
            value={typed.value}
            onInput={({ currentTarget }) => (typed.value = currentTarget.value)}
            onKeyDown={onKeyDown}
          />
        )}
      </Field>
      <Respelt text={typed.value || (chatting.value && talk.latest.value?.asked) || ""} />
      <SliderField
        {...bound("temperature")}
        value={sampling.value.temperature ?? 0}
        label={t("temperature")}
        hint={t("temperatureHint")}
        min={0}
        max={2}
        step={0.05}
      />
      {talk.comparable.value && (
        <CheckField
          label={t("compare")}
          value={talk.wantsComparison.value}
          onChange={(wanted) => (talk.wantsComparison.value = wanted)}
        />
      )}
      <Settings />
      <div class="row send">
        {/* A double click must not undo its first half. */}
        <button
          class={`large ${busy ? "danger" : "primary"}`}
          onClick={(event) => event.detail > 1 && event.preventDefault()}
        >
          <Icon name={busy ? "stop" : "play"} />
          {t(busy ? "stop" : chatting.value ? "send" : "generate")}
        </button>
        <button
          type="button"
          class="large"
          onClick={() => !writing.value && (talk.unfinished.value || !nothingToSend()) && attempt(talk.oneToken)}
        >
          {t("oneToken")}
        </button>
      </div>
    </form>
  );
}
