import { Field, SelectField } from "../../components/Field.tsx";
import { FileButton, FileDrop } from "../../components/FileDrop.tsx";
import { Icon } from "../../components/Icon.tsx";
import { Card, Intro } from "../../components/Page.tsx";
import { Unreadable } from "../../components/Unreadable.tsx";
import { forget, isLocal, kept, unreadableDownloads } from "../../store/downloads.ts";
import { openAddress, openChosen, openReady, openTyped } from "../../store/library.ts";
import { model } from "../../store/model.ts";
import { attempt } from "../../store/notices.ts";
import { chosenBits, READY, REPOSITORIES } from "../../store/ready.ts";
import { phase } from "../../store/run.ts";
import { text } from "../../store/shapes.ts";
import { writing } from "../../store/workspace/drafts.ts";
import { models } from "../../store/workspace/records.ts";
import { formatBytes } from "../../strings/catalogue.ts";
import { t } from "../../strings/models.ts";
import { Export } from "./Export.tsx";
import { MyModels } from "./MyModels.tsx";
import { Offer } from "./Offer.tsx";

const busy = () => phase.value !== "idle";

function talkTo(open: () => Promise<void>): void {
  void attempt(async () => {
    await open();
    if (location.hash.startsWith("#models")) location.hash = "talk";
  });
}

function ReadyModels() {
  return (
    <Card title={t("ready")}>
      <div class="offers">
        {READY.map((name) => (
          <Offer key={name} title={t(name)} text={t(`${name}Hint`)}>
            <button
              class={name === READY[0] ? "primary" : ""}
              disabled={busy()}
              onClick={() => talkTo(() => openReady(name))}
            >
              {t("talkTo", { name: t(name) })} <Icon name="arrow" />
            </button>
          </Offer>
        ))}
      </div>
      <div class="row">
        <SelectField
          label={t("bits")}
          hint={t("bitsHint")}
          value={String(chosenBits.value)}
          options={[
            { value: "null", label: t("ownBits") },
            { value: "8", label: t("eightBits") },
          ]}
          onChange={(value) => (chosenBits.value = value === "8" ? 8 : null)}
        />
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

const address = writing("address", "", text);

function remove(url: string, name: string): void {
  const count = models.entries.peek().filter(({ base }) => base?.address.url === url).length;
  if (!count || confirm(t("sureBase", { name, count }))) void attempt(() => forget(url));
}

function FromWeb() {
  const submit = (event: Event) => {
    event.preventDefault();
    void attempt(() => openTyped(address.value));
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
              placeholder={REPOSITORIES.smollm2}
              value={address.value}
              onInput={({ currentTarget }) => (address.value = currentTarget.value)}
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
              {repository ?? (isLocal(each.address) ? name : url)} <span class="muted">{formatBytes(bytes)}</span>
            </p>
            <button
              disabled={busy()}
              aria-label={`${t("open")} ${name}`}
              onClick={() => attempt(() => openAddress(each.address))}
            >
              {t("open")}
            </button>
            <button class="quiet" aria-label={`${t("remove")} ${name}`} onClick={() => remove(url, name)}>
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
      <MyModels />
      <ReadyModels />
      <div class="columns">
        <FromComputer />
        <FromWeb />
      </div>
      {model.value && <Export info={model.value} />}
    </>
  );
}
