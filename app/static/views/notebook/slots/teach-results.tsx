/** On the teacher's Hand-ins page: the notebooks that have come back, and their marks. */
import Papa from "papaparse";
import { useState } from "preact/hooks";
import { SelectField } from "../../../components/Field.tsx";
import { FileButton } from "../../../components/FileDrop.tsx";
import { Icon } from "../../../components/Icon.tsx";
import { Card } from "../../../components/Page.tsx";
import { Table } from "../../../components/Table.tsx";
import type { File as StoredFile } from "../../../store/api.generated.ts";
import { fileOf, pathOf } from "../../../store/api.ts";
import { saveFile } from "../../../store/files.ts";
import { attempt } from "../../../store/notices.ts";
import { usePolled } from "../../../store/polling.ts";
import { formatTime } from "../../../strings/catalogue.ts";
import { t } from "../../../strings/classwork.ts";
import { t as notebookText } from "../../../strings/notebook.ts";
import { api, openClass } from "../../teach/teacher.ts";
import { openCopy } from "../book.ts";
import { job, markAll, marks, type Result } from "../classwork/marking.ts";
import { readNotebook, titleOfFile } from "../formats.ts";

const EVERY_MS = 5000;
const PATIENCE = ["5", "60", "600"]; // seconds for a cell

const passed = (results: Result[]) => results.filter(({ failure }) => failure === null).length;

async function read({ id, name, nickname }: StoredFile): Promise<void> {
  const fetchIt = async () => readNotebook(await api.download(fileOf("notebooks", id), name));
  await openCopy(`${nickname}: ${titleOfFile(name)}`, fetchIt, { origin: id, foreign: true });
  location.hash = "notebook";
}

/** A row for each check of each copy. */
function saveMarks(copies: StoredFile[]): void {
  const data = copies.flatMap(({ id, nickname }) =>
    (marks.peek()[id] ?? []).map(({ name, failure }) => [nickname, name, Number(failure === null), failure ?? ""]),
  );
  const table = Papa.unparse({ fields: ["nickname", "check", "passed", "cause"], data }, { escapeFormulae: true });
  saveFile(`${titleOfFile(copies[0].name)}.csv`, `\ufeff${table}\r\n`, "text/csv"); // the mark tells Excel of UTF-8
}

function Mark({ results }: { results?: Result[] }) {
  if (!results) return <span class="muted">{t("unmarked")}</span>;
  return (
    <details>
      <summary data-testid="mark">{`${passed(results)} / ${results.length}`}</summary>
      {results.map(({ name, failure }, place) => (
        <p key={place}>{failure === null ? `✓ ${name}` : `✗ ${name}: ${failure}`}</p>
      ))}
    </details>
  );
}

function Collected({ class_id }: { class_id: string }) {
  const ask = () => api.list<StoredFile>("notebooks", { class_id, purpose: "hand-in" });
  const { answer: all = [], refresh } = usePolled(ask, EVERY_MS);
  const [[chosen, choose], [seconds, setSeconds]] = [useState(""), useState(PATIENCE[1])];
  if (!all.length) return null;
  const names = [...new Set(all.map(({ name }) => name))];
  const name = names.includes(chosen) ? chosen : names[0];
  const copies = all.filter((copy) => copy.name === name);
  const remove = ({ id, nickname }: StoredFile) =>
    confirm(notebookText("sure", { name: `${nickname}: ${titleOfFile(name)}` })) &&
    attempt(() => api.send("DELETE", pathOf("notebooks", id)).then(refresh));
  const rows = copies.map((copy) => [
    <bdi key="name">{copy.nickname}</bdi>,
    formatTime(1000 * copy.created),
    <Mark key="mark" results={marks.value[copy.id]} />,
    <div key="actions" class="row">
      <button onClick={() => attempt(() => read(copy))}>{t("read")}</button>
      <button class="quiet" onClick={() => remove(copy)}>
        {notebookText("deleteFile")}
      </button>
    </div>,
  ]);
  const marking = job.value;
  const download = copies.some(({ id }) => id in marks.value) && (
    <button onClick={() => saveMarks(copies)}>
      <Icon name="download" /> {t("saveMarks")}
    </button>
  );
  return (
    <Card title={t("notebooks")} aside={download}>
      <p class="muted">{t("markHint")}</p>
      <div class="row action">
        <SelectField
          label={t("which")}
          value={name}
          options={names.map((value) => ({ value, label: titleOfFile(value) }))}
          onChange={choose}
        />
        <SelectField
          label={t("patience")}
          value={seconds}
          options={PATIENCE.map((value) => ({ value, label: `${value} s` }))}
          onChange={setSeconds}
        />
        {marking ? (
          <button onClick={marking.stop}>{t("stop")}</button>
        ) : (
          <FileButton accept=".py,.ipynb" onFiles={([file]) => attempt(() => markAll(copies, file, Number(seconds)))}>
            {t("markAll")}
          </FileButton>
        )}
      </div>
      {marking && <progress aria-label={t("marking", { name: marking.name })} value={marking.done} />}
      {marking && <p role="status">{t("marking", { name: marking.name })}</p>}
      <Table label={t("notebooks")} head={[t("pupil"), t("when"), t("mark"), notebookText("actions")]} rows={rows} />
    </Card>
  );
}

export default function CollectedNotebooks() {
  return openClass.value && <Collected key={openClass.value.id} class_id={openClass.value.id} />;
}
