import { useState } from "preact/hooks";
import { TextField } from "../../components/Field.tsx";
import { Card } from "../../components/Page.tsx";
import { Unreadable } from "../../components/Unreadable.tsx";
import { titleOf } from "../../store/data.ts";
import { modelId } from "../../store/hand.ts";
import { deleteModel, downloadModel, openModel, renameModel } from "../../store/mine.ts";
import { attempt } from "../../store/notices.ts";
import { phase } from "../../store/run.ts";
import { persistent } from "../../store/workspace/place.ts";
import { models, type Model } from "../../store/workspace/records.ts";
import { formatBytes, formatTime } from "../../strings/catalogue.ts";
import { t } from "../../strings/models.ts";
import "./models.css";

const focus = (form: HTMLFormElement | null) => form?.querySelector("input")?.focus();

function factsOf({ origin, from, text, conversations, source, step, edited, bytes, time }: Model): string {
  const learnt = text ? titleOf(text.source) : conversations ? t("written") : source;
  return [
    t(origin === "trained" ? origin : `${origin}From`, { from }),
    step > 0 && t(learnt ? "stepsOn" : "steps", { step, text: learnt }),
    edited && t("edited"),
    formatBytes(bytes),
    formatTime(time),
  ]
    .filter(Boolean)
    .join(" · ");
}

function Row({ entry }: { entry: Model }) {
  const { id, name, step } = entry;
  const [newName, setNewName] = useState<string | null>(null);
  const [busy, here] = [phase.value !== "idle", id === modelId.value];
  // Its buttons are about to go, and the keyboard would lose its place.
  const keepFocus = ({ currentTarget }: Event, within: string) =>
    (currentTarget as HTMLElement).closest<HTMLElement>(within)!.focus();
  const endRenaming = (event: Event, to = "") => {
    event.preventDefault();
    keepFocus(event, "li");
    void attempt(() => renameModel(id, to)).then(() => setNewName(null));
  };
  const remove = (event: Event) => {
    if (!confirm(t("sure", { name, step }))) return;
    keepFocus(event, "main");
    void attempt(() => deleteModel(id));
  };
  return (
    <li aria-label={name} tabIndex={-1}>
      <div>
        <p>
          <strong data-testid="model-name">{name}</strong> {here && <span class="chip">{t("inHand")}</span>}
        </p>
        <small>{factsOf(entry)}</small>
      </div>
      {newName === null ? (
        <div class="row">
          <button disabled={busy} onClick={() => attempt(() => openModel(id))}>
            {t("open")}
          </button>
          <button onClick={() => attempt(() => downloadModel(id))}>{t("download")}</button>
          <button class="quiet" onClick={() => setNewName(name)}>
            {t("rename")}
          </button>
          <button class="quiet" disabled={busy && here} onClick={remove}>
            {t("delete")}
          </button>
        </div>
      ) : (
        <form class="row action" ref={focus} onSubmit={(event) => endRenaming(event, newName)}>
          <TextField label={t("newName")} value={newName} onChange={setNewName} />
          <button type="button" onClick={endRenaming}>
            {t("back")}
          </button>
          <button class="primary">{t("rename")}</button>
        </form>
      )}
    </li>
  );
}

export function MyModels() {
  const entries = models.entries.value;
  return (
    <Card title={t("mine")}>
      {entries.length > 0 && (
        <ul class="my-models" aria-label={t("mine")}>
          {entries.map((entry) => (
            <Row key={entry.id} entry={entry} />
          ))}
        </ul>
      )}
      <p class="muted">{t(!entries.length ? "noneYet" : persistent.value ? "persistent" : "mayBeCleared")}</p>
      <Unreadable ids={models.unreadable.value} remove={(id) => attempt(() => deleteModel(id))} />
    </Card>
  );
}
