/** The pupils, what the class stores, and its end. */
import { useState } from "preact/hooks";
import { Form } from "../../components/Form.tsx";
import { Notice } from "../../components/Notice.tsx";
import { Card } from "../../components/Page.tsx";
import { Table } from "../../components/Table.tsx";
import { goAfter } from "../../shell/views.ts";
import type { File as StoredFile, PersonalCode } from "../../store/api.generated.ts";
import type { Kind } from "../../store/api.ts";
import { saveFile } from "../../store/files.ts";
import { attempt } from "../../store/notices.ts";
import { usePolled } from "../../store/polling.ts";
import { formatBytes, formatNumber, formatTime } from "../../strings/catalogue.ts";
import { t as classText } from "../../strings/class.ts";
import { t } from "../../strings/teach.ts";
import { local } from "./local.ts";
import type { Room } from "./register.ts";
import { api } from "./teacher.ts";

const EVERY_MS = 5000;

function Pupils({ register, group }: Room) {
  const { answer: seats = [], refresh } = usePolled(() => register.seats(group.id, false), EVERY_MS);
  const [renewed, setRenewed] = useState<{ name: string; code: string } | null>(null);
  const rows = seats.map(({ pupil_id, nickname: name, hand_ins }) => {
    const rename = async () => {
      const nickname = prompt(t("newNickname"), name);
      if (nickname) await register.renamePupil(group.id, pupil_id, nickname);
    };
    const renew = async () => {
      if (!confirm(t("sureRenew", { name }))) return;
      const { personal_code } = await api.send<PersonalCode>("POST", `classes/${group.id}/pupils/${pupil_id}/code`);
      setRenewed({ name, code: personal_code });
    };
    const remove = async () => confirm(t("sureRemove", { name })) && register.removePupil(group.id, pupil_id);
    return [
      <bdi key="name">{name}</bdi>,
      formatNumber(hand_ins),
      <div key={pupil_id} class="row">
        {Object.entries(register === local ? { rename, remove } : { rename, renew, remove }).map(([word, act]) => (
          <button key={word} onClick={() => attempt<unknown>(act).then(refresh)}>
            {t(word as "rename" | "renew" | "remove")}
          </button>
        ))}
      </div>,
    ];
  });
  const head = [classText("nickname"), t("results"), classText("actions")];
  return (
    <Card title={t("pupils")}>
      {renewed && <Notice kind="success" text={t("renewed", renewed)} onDismiss={() => setRenewed(null)} />}
      {rows.length ? (
        <Table label={t("pupils")} {...{ head, rows }} />
      ) : (
        <p class="muted">{t(register === local ? "noHandIns" : "nobody")}</p>
      )}
    </Card>
  );
}

function Backups({ register, group, refresh }: Room) {
  const { answer = [], refresh: relist } = usePolled(
    () => api.list<StoredFile>(`classes/${group.id}/backups`),
    EVERY_MS,
  );
  const rows = answer.map((file) => {
    const [{ id, name }, kind] = [file, `${file.kind}s` as Kind];
    const save = async () => saveFile(name, await register.download(kind, file));
    const remove = () => register.remove(kind, id).then(relist).then(refresh);
    return [
      <bdi key="name">{file.nickname}</bdi>,
      name,
      formatTime(1000 * file.created),
      formatBytes(file.bytes),
      <div key={id} class="row">
        <button onClick={() => attempt(save)}>{classText("download")}</button>
        <button onClick={() => confirm(classText("sureDelete", { name })) && attempt(remove)}>
          {classText("delete")}
        </button>
      </div>,
    ];
  });
  const head = [classText("nickname"), classText("file"), t("when"), classText("size"), classText("actions")];
  return (
    <Card title={t("backups")}>
      {rows.length ? <Table label={t("backups")} {...{ head, rows }} /> : <p class="muted">{t("noBackups")}</p>}
    </Card>
  );
}

function Storage({ register, group, refresh }: Room) {
  const { answer, refresh: relist } = usePolled(() => register.offered(group.id), EVERY_MS);
  const row = (kind: Kind, { id, name, bytes }: Pick<StoredFile, "id" | "name" | "bytes">) => {
    const remove = () => register.remove(kind, id).then(relist).then(refresh);
    const button = (
      <button onClick={() => confirm(classText("sureDelete", { name })) && attempt(remove)}>
        {classText("delete")}
      </button>
    );
    return [
      name,
      formatBytes(bytes),
      [group.lesson.dataset, group.lesson.checkpoint].includes(id) ? t("inLesson") : button,
    ];
  };
  const texts = answer?.texts.filter(({ purpose }) => purpose === "shared") ?? [];
  const rows = [
    ...texts.map(({ name, file, bytes }) => row("datasets", { id: name, name: file, bytes })),
    ...(answer?.models ?? []).map((file) => row("checkpoints", file)),
  ];
  const used = t(register === local ? "usedHere" : "used", {
    used: formatBytes(group.used_bytes),
    quota: formatBytes(group.quota_bytes),
  });
  const head = [t("sharedFile"), classText("size"), classText("actions")];
  return (
    <Card title={t("storage")}>
      <p>{used}</p>
      {register !== local && <progress aria-label={used} max={group.quota_bytes} value={group.used_bytes} />}
      {rows.length > 0 && <Table label={t("storage")} {...{ head, rows }} />}
    </Card>
  );
}

export function Manage(room: Room) {
  const { register, group, refresh } = room;
  const { id, name, pupils } = group;
  const rename = async () => {
    const typed = prompt(t("className"), name);
    if (typed) await register.changeClass(id, { name: typed }).then(refresh);
  };
  const end = async () => {
    if (!confirm(t("sureEnd", { name, count: pupils }))) return;
    await goAfter("teach", () => register.deleteClass(id).then(refresh));
  };
  return (
    <>
      <Pupils {...room} />
      {register !== local && <Backups {...room} />}
      <div class="columns">
        <Storage {...room} />
        <Card title={t("thisClass")}>
          <Form quiet action={t("renameClass")} onSubmit={rename} />
          <p>{t(register === local ? "endHintHere" : "endHint")}</p>
          <div class="row">
            <button class="danger" onClick={() => attempt(end)}>
              {t("end")}
            </button>
          </div>
        </Card>
      </div>
    </>
  );
}
