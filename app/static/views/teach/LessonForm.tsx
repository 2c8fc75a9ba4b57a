import { signal } from "@preact/signals";
import { useState } from "preact/hooks";
import { CheckField, Field, SelectField, TextField } from "../../components/Field.tsx";
import { FileButton } from "../../components/FileDrop.tsx";
import { Form } from "../../components/Form.tsx";
import { Card } from "../../components/Page.tsx";
import { views } from "../../shell/views.ts";
import { FIXED_BY_MODEL, HIDEABLE, type Hideable } from "../../store/access.ts";
import type { Class, LessonOutput as Lesson } from "../../store/api.generated.ts";
import { datasets } from "../../store/data.ts";
import { checkpointFile, model } from "../../store/model.ts";
import { attempt, Problem } from "../../store/notices.ts";
import { usePolled } from "../../store/polling.ts";
import { t } from "../../strings/teach.ts";
import {
  checkSettings,
  offered,
  readingPart,
  runPart,
  share,
  withFile,
  withLink,
  withOwnChoices,
  withOwnText,
  withSeed,
} from "./sharing.ts";
import { api, type Room } from "./teacher.ts";

const EVERY_MS = 30_000;
const LONGEST_NOTE = 2000;

/** By class. They last while the teacher is away in another view, choosing a text or training a model. */
const drafts = signal<Record<string, Lesson>>({});

interface Part {
  lesson: Lesson;
  change(some: Partial<Lesson>): void;
}

function Settings({ lesson, change }: Part) {
  const [link, setLink] = useState("");
  const run = Object.entries(runPart(lesson.settings));
  const take = async () => {
    change(withLink(lesson, link));
    setLink("");
  };
  return (
    <Card title={t("settings")}>
      <Form quiet action={t("useLink")} ready={link !== ""} onSubmit={take}>
        <TextField label={t("link")} hint={t("linkHint")} value={link} onChange={setLink} />
      </Form>
      <p class="row" data-testid="lesson-settings">
        {run.length === 0 && <span class="muted">{t("noSettings")}</span>}
        {run.map(([name, value]) => (
          <code key={name} class="chip">{`${name}=${value}`}</code>
        ))}
      </p>
      <div class="row">
        <button onClick={() => change(withOwnChoices(lesson))}>{t("useChoices")}</button>
        {run.length > 0 && (
          <button class="quiet" onClick={() => change({ settings: readingPart(lesson.settings) })}>
            {t("clear")}
          </button>
        )}
      </div>
      <CheckField
        label={t("ownSeeds")}
        hint={t("ownSeedsHint")}
        value={!("seed" in lesson.settings)}
        onChange={(own) => change({ settings: withSeed(lesson.settings, own ? undefined : "1") })}
      />
    </Card>
  );
}

function Hiding({ lesson: { hidden, checkpoint }, change }: Part) {
  const label = (name: Hideable) =>
    name === "data" || name === "model" || name === "settings" || name === "models"
      ? t(`hide-${name}`)
      : views.find(({ id }) => id === name)!.title();
  const fixed = (name: Hideable) => checkpoint !== null && FIXED_BY_MODEL.includes(name);
  return (
    <fieldset>
      <legend>{t("hide")}</legend>
      <div class="fields hiding">
        {HIDEABLE.map((name) => (
          <CheckField
            key={name}
            label={label(name)}
            value={hidden.includes(name) || fixed(name)}
            disabled={fixed(name)}
            onChange={(on) =>
              change({ hidden: HIDEABLE.filter((each) => (each === name ? on : hidden.includes(each))) })
            }
          />
        ))}
      </div>
    </fieldset>
  );
}

export function LessonForm({ group, refresh }: Room) {
  const { id } = group;
  const { answer, refresh: relist } = usePolled(() => offered(id), EVERY_MS);
  const [busy, setBusy] = useState(false);
  const lesson = drafts.value[id] ?? group.lesson;
  const change = (some: Partial<Lesson>) =>
    void (drafts.value = { ...drafts.value, [id]: { ...(drafts.value[id] ?? group.lesson), ...some } });
  const uploading = async (work: () => Promise<void>) => {
    setBusy(true);
    await attempt(work);
    setBusy(false);
    relist();
  };
  const takeText = (making: () => Promise<Lesson>) =>
    uploading(() => making().then(({ dataset, settings }) => change({ dataset, settings })));
  const takeModel = (file: () => Promise<File>) =>
    uploading(async () => change({ checkpoint: await share("checkpoints", await file(), id) }));
  const texts = [...(answer?.texts ?? []), ...datasets.value.filter(({ example }) => example)];
  const publish = async () => {
    const { dataset } = lesson;
    if (dataset && !texts.some(({ name }) => name === dataset)) throw new Problem(t("noSuchText", { name: dataset }));
    await checkSettings(lesson);
    change((await api.send<Class>("PATCH", `classes/${id}`, { lesson })).lesson);
    refresh();
  };
  const unshared = JSON.stringify(lesson) !== JSON.stringify(group.lesson);
  return (
    <>
      <div class="columns">
        <Settings {...{ lesson, change }} />
        <Card title={t("material")}>
          <SelectField
            label={t("text")}
            value={lesson.dataset ?? ""}
            options={[
              { value: "", label: t("anyText") },
              ...texts.map(({ name, title }) => ({ value: name, label: title })),
            ]}
            onChange={(name) => change({ dataset: name || null, settings: runPart(lesson.settings) })}
          />
          <div class="row">
            <button disabled={busy} onClick={() => takeText(() => withOwnText(lesson, id))}>
              {t("useText")}
            </button>
            <FileButton disabled={busy} onFiles={([file]) => takeText(() => withFile(lesson, id, file))}>
              {t("textFile")}
            </FileButton>
          </div>
          <SelectField
            label={t("startingModel")}
            hint={lesson.checkpoint ? t("startingHint") : undefined}
            value={lesson.checkpoint ?? ""}
            options={[
              { value: "", label: t("noModel") },
              ...(answer?.models ?? []).map(({ id, name, step }) => ({
                value: id,
                label: t("atStep", { name, step }),
              })),
            ]}
            onChange={(checkpoint) => change({ checkpoint: checkpoint || null })}
          />
          <div class="row">
            <button disabled={busy || !model.value} onClick={() => takeModel(checkpointFile)}>
              {t("useModel")}
            </button>
            <FileButton accept=".zip" disabled={busy} onFiles={([file]) => takeModel(async () => file)}>
              {t("modelFile")}
            </FileButton>
          </div>
          {busy && <progress aria-label={t("uploading")} />}
        </Card>
      </div>
      <section class="card">
        <Form action={t("shareLesson")} ready={unshared && !busy && answer !== undefined} onSubmit={publish}>
          <Field label={t("note")}>
            {(control) => (
              <textarea
                {...control}
                rows={2}
                maxLength={LONGEST_NOTE}
                value={lesson.note}
                onInput={({ currentTarget }) => change({ note: currentTarget.value })}
              />
            )}
          </Field>
          <Hiding {...{ lesson, change }} />
          <p class="muted" role="status">
            {t(unshared ? "unshared" : "shared")}
          </p>
        </Form>
      </section>
    </>
  );
}
