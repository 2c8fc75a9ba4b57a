import { FileButton } from "../../components/FileDrop.tsx";
import { Icon } from "../../components/Icon.tsx";
import { Card } from "../../components/Page.tsx";
import { Table } from "../../components/Table.tsx";
import type { File as StoredFile } from "../../store/api.generated.ts";
import { fileOf, pathOf } from "../../store/api.ts";
import { saveFile } from "../../store/files.ts";
import { attempt } from "../../store/notices.ts";
import { usePolled } from "../../store/polling.ts";
import { phase } from "../../store/run.ts";
import { formatCount, formatNumber, formatTime } from "../../strings/catalogue.ts";
import { t as classText } from "../../strings/class.ts";
import { t } from "../../strings/teach.ts";
import { openThen } from "../class/opening.ts";
import { failures, job, scoreAll } from "./scoring.ts";
import { api, type Room } from "./teacher.ts";

const EVERY_MS = 3000;

const bits = ({ score }: StoredFile) => score?.bits_per_byte ?? Number.MAX_VALUE;

async function open({ id, name }: StoredFile): Promise<void> {
  await openThen(await api.download(fileOf("checkpoints", id), name), async () => void (location.hash = "train"));
}

function Scoring({ handIns }: { handIns: StoredFile[] }) {
  const now = job.value;
  return (
    <Card title={t("scoring")}>
      <p>{t("scoringHint")}</p>
      {now ? (
        <>
          <progress aria-label={t("scoring")} value={now.done} />
          <div class="row">
            <button onClick={now.skip}>{t("skip")}</button>
            <button onClick={now.stop}>{t("stop")}</button>
            <span role="status">{t("scoringNow", { name: now.name })}</span>
          </div>
        </>
      ) : (
        <div class="row">
          <FileButton disabled={!handIns.length} onFiles={([file]) => attempt(() => scoreAll(handIns, file))}>
            {t("scoreAll")}
          </FileButton>
        </div>
      )}
    </Card>
  );
}

function Score({ file: { id, score, edited } }: { file: StoredFile }) {
  const failure = failures.value[id];
  return (
    <div class="hand-in-score">
      {score && <strong data-testid="bits">{formatNumber(score.bits_per_byte, 3)}</strong>}
      {edited && <span class="chip">{t("edited")}</span>}
      <small>{failure ? t("notScored", { cause: failure }) : score?.text}</small>
    </div>
  );
}

export function HandIns({ group }: Room) {
  const ask = () => api.list<StoredFile>("checkpoints", { class_id: group.id, purpose: "hand-in" });
  const { answer: handIns = [], refresh } = usePolled(ask, EVERY_MS, [job.value === null]);
  const publish = ({ id, published }: StoredFile) =>
    api.send("PATCH", pathOf("checkpoints", id), { published: !published }).then(refresh);
  const remove = ({ id, name }: StoredFile) =>
    confirm(classText("sureDelete", { name })) &&
    attempt(() => api.send("DELETE", pathOf("checkpoints", id)).then(refresh));
  const save = async (name: string) => saveFile(name, await api.download(`classes/${group.id}/${name}`, name));
  const rows = handIns
    .toSorted((a, b) => bits(a) - bits(b))
    .map((file) => [
      <bdi key="name">{file.nickname}</bdi>,
      formatTime(1000 * file.created),
      formatCount(file.parameters),
      formatNumber(file.step),
      <Score key="score" file={file} />,
      <div key={file.id} class="row">
        <button disabled={phase.value !== "idle"} onClick={() => attempt(() => open(file))}>
          {classText("open")}
        </button>
        <button class={file.published ? "primary" : ""} onClick={() => attempt(() => publish(file))}>
          {t(file.published ? "unpublish" : "publish")}
        </button>
        <button class="quiet" onClick={() => remove(file)}>
          {classText("delete")}
        </button>
      </div>,
    ]);
  const head = [
    classText("nickname"),
    t("when"),
    ...(["parameters", "step", "score", "actions"] as const).map((key) => classText(key)),
  ];
  const exports = (
    <div class="row">
      {(["results.csv", "models.zip"] as const).map((name) => (
        <button key={name} onClick={() => attempt(() => save(name))}>
          <Icon name="download" /> {t(name)}
        </button>
      ))}
    </div>
  );
  return (
    <>
      <Scoring handIns={handIns} />
      <Card title={t("results")} aside={exports}>
        {rows.length ? <Table label={t("results")} {...{ head, rows }} /> : <p class="muted">{t("noHandIns")}</p>}
        {handIns.some(({ edited }) => edited) && <small>{t("editedHint")}</small>}
      </Card>
    </>
  );
}
