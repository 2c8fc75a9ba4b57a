/** A pupil's backup, their own files on the server, and the gallery. */
import { Form } from "../../components/Form.tsx";
import { Card } from "../../components/Page.tsx";
import { Table } from "../../components/Table.tsx";
import type { File as StoredFile } from "../../store/api.generated.ts";
import { fileOf, pathOf, type Kind } from "../../store/api.ts";
import { isHidden } from "../../store/access.ts";
import { listDatasets, source, type Dataset } from "../../store/data.ts";
import { saveFile } from "../../store/files.ts";
import { openCheckpoint } from "../../store/library.ts";
import { masked } from "../../store/masking.ts";
import { attempt } from "../../store/notices.ts";
import { usePolled } from "../../store/polling.ts";
import { phase } from "../../store/run.ts";
import { formatBytes, formatCount, formatNumber } from "../../strings/catalogue.ts";
import { t } from "../../strings/class.ts";
import { backUp, deleteBackup, readDesk, restore } from "./backup.ts";
import { api, pupilId } from "./member.ts";
import { openThen } from "./opening.ts";
import { delivered } from "./outbox.ts";
import { borrow, ownModel } from "./owning.ts";

const EVERY_MS = 10_000;

interface Found {
  models: StoredFile[];
  texts: Dataset[];
  backedUp: boolean;
}

async function look(): Promise<Found> {
  const [models, texts, desk] = await Promise.all([
    api.list<StoredFile>("checkpoints"),
    api.list<Dataset>("datasets"),
    readDesk(),
  ]);
  return { models, texts: texts.filter(({ purpose }) => purpose === "backup"), backedUp: "version" in desk.settings };
}

const fetchModel = ({ id, name }: StoredFile) => api.download(fileOf("checkpoints", id), name);
const scoreOf = ({ score }: StoredFile) => (score ? formatNumber(score.bits_per_byte, 3) : "–");

function OwnFiles({ models, texts, refresh }: Found & { refresh: () => void }) {
  const actions = (kind: Kind, id: string, name: string, file?: StoredFile) => {
    const remove = () => api.send("DELETE", pathOf(kind, id)).then(listDatasets).then(refresh);
    const save = async () => saveFile(name, await api.download(fileOf(kind, id), name));
    return (
      <div class="row">
        {file && (
          <button
            disabled={phase.value !== "idle"}
            onClick={() => attempt(() => fetchModel(file).then(openCheckpoint))}
          >
            {t("open")}
          </button>
        )}
        <button onClick={() => attempt(save)}>{t("download")}</button>
        <button onClick={() => confirm(t("sureDelete", { name })) && attempt(remove)}>{t("delete")}</button>
      </div>
    );
  };
  const own = models.filter(({ pupil_id }) => pupil_id === pupilId.value);
  const rows = [
    ...own.map((file) => [
      file.name,
      t(file.purpose === "backup" ? "aBackup" : "aHandIn"),
      formatNumber(file.step),
      scoreOf(file),
      formatBytes(file.bytes),
      actions("checkpoints", file.id, file.name, file),
    ]),
    ...texts.map(({ name, file, bytes }) => [
      file,
      t("aBackup"),
      "",
      "",
      formatBytes(bytes),
      actions("datasets", name, file),
    ]),
  ];
  const head = [t("file"), t("purpose"), t("step"), t("score"), t("size"), t("actions")];
  return rows.length ? <Table label={t("myFiles")} {...{ head, rows }} /> : <p class="muted">{t("noFiles")}</p>;
}

async function openPublished(file: StoredFile): Promise<void> {
  const name = file.nickname ?? "";
  if (ownModel.peek() && !confirm(t("sureOpen", { name: masked(name) }))) return;
  const talk = async () => void (location.hash = isHidden("talk") ? "train" : "talk");
  const theirs = file.pupil_id !== pupilId.peek();
  await (theirs ? borrow(await fetchModel(file), name, talk) : openThen(await fetchModel(file), talk));
}

function Gallery({ models }: Found) {
  const rows = models
    .filter(({ published }) => published)
    .map((file) => [
      <bdi key="name">{masked(file.nickname ?? "")}</bdi>,
      masked(file.edited ? `${file.name} (${t("edited")})` : file.name),
      formatCount(file.parameters),
      <button key="open" disabled={phase.value !== "idle"} onClick={() => attempt(() => openPublished(file))}>
        {t("open")}
      </button>,
    ]);
  const head = [t("nickname"), t("file"), t("parameters"), t("actions")];
  return rows.length ? <Table label={t("gallery")} {...{ head, rows }} /> : <p class="muted">{t("emptyGallery")}</p>;
}

export function Work() {
  const { answer, problem, refresh } = usePolled(look, EVERY_MS, [delivered.value]);
  const working = ownModel.value !== null || typeof source.value !== "string";
  const bringBack = async () => (!working || confirm(t("sureRestore"))) && restore();
  const erase = () => deleteBackup().then(refresh);
  return (
    <>
      <Card title={t("backup")}>
        <p>{t(answer?.backedUp ? "hasBackup" : "backupHint")}</p>
        <div class="row">
          {answer?.backedUp && <Form action={t("restore")} ready={phase.value === "idle"} onSubmit={bringBack} />}
          <Form quiet action={t("backUp")} onSubmit={() => backUp().then(refresh)} />
          {answer?.backedUp && (
            <button class="quiet" onClick={() => confirm(t("sureErase")) && attempt(erase)}>
              {t("erase")}
            </button>
          )}
        </div>
      </Card>
      <Card title={t("myFiles")}>
        {problem && <p class="muted">{problem}</p>}
        {answer && <OwnFiles {...answer} refresh={refresh} />}
      </Card>
      <Card title={t("gallery")}>{answer && <Gallery {...answer} />}</Card>
    </>
  );
}
