import { FileButton } from "../../components/FileDrop.tsx";
import { Icon } from "../../components/Icon.tsx";
import { Card } from "../../components/Page.tsx";
import { Slot } from "../../components/Slot.tsx";
import { Table } from "../../components/Table.tsx";
import type { File as StoredFile } from "../../store/api.generated.ts";
import { saveFile } from "../../store/files.ts";
import { masked } from "../../store/masking.ts";
import { attempt } from "../../store/notices.ts";
import { usePolled } from "../../store/polling.ts";
import { phase } from "../../store/run.ts";
import { formatCount, formatNumber, formatTime } from "../../strings/catalogue.ts";
import { t as classText } from "../../strings/class.ts";
import { t } from "../../strings/teach.ts";
import { openThen } from "../class/opening.ts";
import { Collect } from "./Collect.tsx";
import { arrivals, local } from "./local.ts";
import type { Register, Room } from "./register.ts";
import { failures, job, scoreAll } from "./scoring.ts";
import { api } from "./teacher.ts";

const EVERY_MS = 3000;

const bits = ({ score }: StoredFile) => score?.bits_per_byte ?? Number.MAX_VALUE;

function Whose({ nickname, twin }: { nickname: string; twin: string | null }) {
  return (
    <>
      <bdi>{masked(nickname)}</bdi> {twin !== null && <span class="chip">{t("sameRun", { name: masked(twin) })}</span>}
    </>
  );
}

function Scoring({ register, handIns }: { register: Register; handIns: StoredFile[] }) {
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
          <FileButton disabled={!handIns.length} onFiles={([file]) => attempt(() => scoreAll(register, handIns, file))}>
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

/** Whose hand-in, if anyone's, came first from the very same run. */
function twinOf(file: StoredFile, all: StoredFile[]): string | null {
  const first = file.run?.id ? all.find(({ run }) => run?.id === file.run!.id) : undefined;
  return first && first.pupil_id !== file.pupil_id ? first.nickname : null;
}

export function HandIns({ register, group }: Room) {
  const inputs = [job.value === null, arrivals.value];
  const { answer: handIns = [], refresh } = usePolled(() => register.handIns(group.id), EVERY_MS, inputs);
  const open = async (file: StoredFile) =>
    openThen(await register.download("checkpoints", file), async () => void (location.hash = "train"));
  const publish = ({ id, published }: StoredFile) => register.mark(id, { published: !published }).then(refresh);
  const remove = ({ id, name }: StoredFile) =>
    confirm(classText("sureDelete", { name })) && attempt(() => register.remove("checkpoints", id).then(refresh));
  const rows = handIns
    .toSorted((a, b) => bits(a) - bits(b))
    .map((file) => [
      <Whose key="name" nickname={file.nickname ?? ""} twin={twinOf(file, handIns)} />,
      formatTime(1000 * file.created),
      formatCount(file.parameters),
      formatNumber(file.step),
      typeof file.run?.loss === "number" ? formatNumber(file.run.loss, 3) : "–",
      <Score key="score" file={file} />,
      <div key={file.id} class="row">
        <button disabled={phase.value !== "idle"} onClick={() => attempt(() => open(file))}>
          {classText("open")}
        </button>
        {register !== local && (
          <button class={file.published ? "primary" : ""} onClick={() => attempt(() => publish(file))}>
            {t(file.published ? "unpublish" : "publish")}
          </button>
        )}
        <button class="quiet" onClick={() => remove(file)}>
          {classText("delete")}
        </button>
      </div>,
    ]);
  const head = [
    ...[classText("nickname"), t("when"), classText("parameters"), classText("step")],
    ...[t("loss"), classText("score"), classText("actions")],
  ];
  const exporter = (name: "results.csv" | "models.zip", content: () => Promise<BlobPart>) => (
    <button onClick={() => attempt(async () => saveFile(name, await content()))}>
      <Icon name="download" /> {t(name)}
    </button>
  );
  const exports = (
    <div class="row">
      {exporter("results.csv", () => register.results(group.id))}
      {register !== local && exporter("models.zip", () => api.download(`classes/${group.id}/models.zip`, ""))}
    </div>
  );
  return (
    <>
      <div class="columns">
        {register === local && <Collect />}
        <Scoring {...{ register, handIns }} />
      </div>
      <Card title={t("results")} aside={exports}>
        {rows.length ? (
          <Table class="figure-table hand-ins" label={t("results")} {...{ head, rows }} />
        ) : (
          <p class="muted">{t("noHandIns")}</p>
        )}
        {handIns.some(({ edited }) => edited) && <small>{t("editedHint")}</small>}
      </Card>
      {register !== local && <Slot name="teach-results" />}
    </>
  );
}
