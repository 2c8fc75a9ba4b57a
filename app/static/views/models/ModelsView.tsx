import { useState } from "preact/hooks";
import { Field } from "../../components/Field.tsx";
import { FileButton, FileDrop } from "../../components/FileDrop.tsx";
import { Icon } from "../../components/Icon.tsx";
import { Card, Intro } from "../../components/Page.tsx";
import { Unreadable } from "../../components/Unreadable.tsx";
import { forget, kept, unreadableDownloads } from "../../store/downloads.ts";
import { openAddress, openChosen, openTyped } from "../../store/library.ts";
import { model } from "../../store/model.ts";
import { attempt } from "../../store/notices.ts";
import { openReady, READY } from "../../store/ready.ts";
import { phase } from "../../store/run.ts";
import { formatBytes } from "../../strings/catalogue.ts";
import { t } from "../../strings/models.ts";
import { Saves } from "../device/Saves.tsx";
import { Export } from "./Export.tsx";
import { Offer } from "./Offer.tsx";

const DISTILGPT2 = "distilbert/distilgpt2";

const busy = () => phase.value !== "idle";

function talkTo(open: () => Promise<void>): void {
  void attempt(async () => {
    await open();
    if (location.hash.startsWith("#models")) location.hash = "talk";
  });
}

function ReadyModels() {
  const offers = [
    ...READY.map((name) => ({ name, open: () => openReady(name) })),
    { name: "distilgpt2" as const, open: () => openTyped(DISTILGPT2) },
  ];
  return (
    <Card title={t("ready")}>
      <div class="offers">
        {offers.map(({ name, open }) => (
          <Offer key={name} title={t(name)} text={t(`${name}Hint`)}>
            <button class={name === READY[0] ? "primary" : ""} disabled={busy()} onClick={() => talkTo(open)}>
              {t("talkTo", { name: t(name) })} <Icon name="arrow" />
            </button>
          </Offer>
        ))}
      </div>
    </Card>
  );
}

function FromComputer() {
  const picker = { disabled: busy(), onFiles: (files: File[]) => attempt(() => openChosen(files)) };
  return (
    <Card title={t("fromComputer")}>
      <FileDrop {...picker} multiple hint={t("filesHint")}>
        {t("files")}
      </FileDrop>
      <div class="row">
        <FileButton {...picker} webkitdirectory>
          {t("folder")}
        </FileButton>
      </div>
    </Card>
  );
}

function FromWeb() {
  const [text, setText] = useState("");
  const submit = (event: Event) => {
    event.preventDefault();
    void attempt(() => openTyped(text));
  };
  return (
    <Card title={t("fromWeb")}>
      <form class="stack" onSubmit={submit}>
        <Field label={t("address")} hint={t("addressHint")}>
          {(control) => (
            <input
              {...control}
              required
              inputMode="url"
              autocapitalize="none"
              spellcheck={false}
              placeholder={DISTILGPT2}
              value={text}
              onInput={({ currentTarget }) => setText(currentTarget.value)}
            />
          )}
        </Field>
        <div class="row">
          <button disabled={busy()}>
            <Icon name="download" /> {t("fetch")}
          </button>
        </div>
      </form>
      {kept.value.length > 0 && <h3>{t("kept")}</h3>}
      {kept.value.map((each) => {
        const { name, url, repository } = each.address;
        const bytes = Object.values(each.files).reduce((sum, { size }) => sum + size, 0);
        return (
          <div key={url} class="row kept">
            <p>
              {repository ?? url} <span class="muted">{formatBytes(bytes)}</span>
            </p>
            <button
              disabled={busy()}
              aria-label={`${t("open")} ${name}`}
              onClick={() => attempt(() => openAddress(each.address))}
            >
              {t("open")}
            </button>
            <button class="quiet" aria-label={`${t("remove")} ${name}`} onClick={() => attempt(() => forget(url))}>
              {t("remove")}
            </button>
          </div>
        );
      })}
      <Unreadable ids={unreadableDownloads.value} remove={(url) => attempt(() => forget(url))} />
    </Card>
  );
}

export default function ModelsView() {
  return (
    <>
      <Intro title={t("title")} lead={t(busy() ? "busy" : "lead")} />
      <ReadyModels />
      <div class="columns">
        <FromComputer />
        <FromWeb />
      </div>
      <Saves />
      {model.value && <Export info={model.value} />}
    </>
  );
}
