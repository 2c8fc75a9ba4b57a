import { useEffect, useState } from "preact/hooks";
import { CheckField, Field, SelectField, TextField } from "../../components/Field.tsx";
import { FileButton } from "../../components/FileDrop.tsx";
import { Form } from "../../components/Form.tsx";
import { Card } from "../../components/Page.tsx";
import { Slot } from "../../components/Slot.tsx";
import { goAfter, views } from "../../shell/views.ts";
import { FIXED_BY_MODEL, HIDEABLE, isLesson, type Hideable } from "../../store/access.ts";
import type { LessonOutput as Lesson } from "../../store/api.generated.ts";
import { datasets } from "../../store/data.ts";
import { checkpointFile } from "../../store/mine.ts";
import { model } from "../../store/model.ts";
import { attempt, Problem } from "../../store/notices.ts";
import { usePolled } from "../../store/polling.ts";
import { readingPart, runPart } from "../../store/setup.ts";
import { recordOf, text } from "../../store/shapes.ts";
import { writing } from "../../store/workspace/drafts.ts";
import { t } from "../../strings/teach.ts";
import { Guide } from "./Guide.tsx";
import { local } from "./local.ts";
import type { Room } from "./register.ts";
import { checkSettings, withFile, withLink, withOwnChoices, withOwnText, withSeed } from "./sharing.ts";

const EVERY_MS = 30_000;
const LONGEST_NOTE = 2000;

/** By class. Each lasts until it is shared. */
const drafts = writing<Record<string, Lesson>>("lessons", {}, recordOf(isLesson));
const pasted = writing("lesson-link", "", text);

interface Part {
  lesson: Lesson;
  change(some: Partial<Lesson>): void;
}

function Settings({ lesson, change }: Part) {
  const [link, setLink] = [pasted.value, (typed: string) => (pasted.value = typed)];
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

export function LessonForm(room: Room) {
  const { register, group, refresh } = room;
  const { id } = group;
  const { answer, refresh: relist } = usePolled(() => register.offered(id), EVERY_MS);
  const [busy, setBusy] = useState(false);
  const lesson = drafts.value[id] ?? group.lesson;
  const change = (some: Partial<Lesson>) =>
    void (drafts.value = { ...drafts.value, [id]: { ...(drafts.value[id] ?? group.lesson), ...some } });
  const uploading = async (work: () => Promise<void>) => {
    setBusy(true);
    await attempt(work);
    await relist();
    setBusy(false);
  };
  const takeText = (making: () => Promise<Lesson>) =>
    uploading(() => making().then(({ dataset, settings }) => change({ dataset, settings })));
  const takeModel = (file: () => Promise<File>) =>
    uploading(async () => change({ checkpoint: await register.share(id, "checkpoints", await file()) }));
  const texts = [...(answer?.texts ?? []), ...datasets.value.filter(({ example }) => example)];
  const publish = async () => {
    const { dataset } = lesson;
    if (dataset && !texts.some(({ name }) => name === dataset)) throw new Problem(t("noSuchText", { name: dataset }));
    await checkSettings(lesson);
    change((await register.changeClass(id, { lesson })).lesson);
    await refresh();
  };
  const unshared = JSON.stringify(lesson) !== JSON.stringify(group.lesson);
  useEffect(() => {
    if (!unshared && id in drafts.value)
      drafts.value = Object.fromEntries(Object.entries(drafts.value).filter(([other]) => other !== id));
  }, [unshared]);
  return (
    <>
      <Guide guide={lesson.guide ?? null} onChange={(guide) => change({ guide })} />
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
            <button disabled={busy} onClick={() => takeText(() => withOwnText(lesson, room))}>
              {t("useText")}
            </button>
            <FileButton disabled={busy} onFiles={([file]) => takeText(() => withFile(lesson, room, file))}>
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
        <Form
          action={t(register === local ? "handOut" : "shareLesson")}
          ready={unshared && !busy && answer !== undefined}
          onSubmit={register === local ? () => goAfter("teach/invite", publish) : publish}
        >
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
          <CheckField
            label={t("mask")}
            hint={t("maskHint")}
            value={lesson.mask !== false}
            onChange={(mask) => change({ mask })}
          />
          <p class="muted" role="status">
            {t(unshared ? "unshared" : register === local ? "handedOut" : "shared")}
          </p>
        </Form>
      </section>
      {register !== local && <Slot name="teach-lesson" />}
    </>
  );
}
