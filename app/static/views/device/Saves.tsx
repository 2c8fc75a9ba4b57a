import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { Card } from "../../components/Page.tsx";
import { Table } from "../../components/Table.tsx";
import { Unreadable } from "../../components/Unreadable.tsx";
import { saveFile } from "../../store/files.ts";
import { attempt } from "../../store/notices.ts";
import { openSave } from "../../store/recovery.ts";
import { phase } from "../../store/run.ts";
import { deleteSave, entries, listSaves, readSave, unreadableSaves, type Entry } from "../../store/saves.ts";
import { formatBytes, formatNumber, formatTime } from "../../strings/catalogue.ts";
import { t } from "../../strings/device.ts";
import "./device.css";

async function download({ id, name }: Entry): Promise<void> {
  const save = await readSave(id);
  saveFile(`${name}.chalklm.zip`, save.checkpoint, "application/zip");
}

function Actions({ entry }: { entry: Entry }) {
  const { id, name, step } = entry;
  return (
    <div class="row">
      <button disabled={phase.value !== "idle"} onClick={() => attempt(() => openSave(id))}>
        {t("open")}
      </button>
      <button onClick={() => attempt(() => download(entry))}>{t("download")}</button>
      <button onClick={() => confirm(t("sure", { name, step })) && attempt(() => deleteSave(id))}>{t("delete")}</button>
    </div>
  );
}

export function Saves({ children }: { children?: ComponentChildren }) {
  useEffect(() => void listSaves().catch(() => {}), []); // refused storage holds nothing, and autosave reports it
  const rows = entries.value.map((entry) => [
    entry.edited ? t("edited", { name: entry.name }) : entry.name,
    formatNumber(entry.step),
    formatTime(entry.time),
    formatBytes(entry.bytes),
    <Actions key={entry.id} entry={entry} />,
  ]);
  return (
    <Card title={t("saves")}>
      {rows.length ? (
        <Table
          class="figure-table saves"
          label={t("saves")}
          head={[t("model"), t("step"), t("saved"), t("size"), t("actions")]}
          rows={rows}
        />
      ) : (
        <p class="muted">{t("noSaves")}</p>
      )}
      <Unreadable ids={unreadableSaves.value} remove={(id) => attempt(() => deleteSave(id))} />
      {children}
    </Card>
  );
}
