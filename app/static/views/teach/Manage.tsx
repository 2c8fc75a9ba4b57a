/** The pupils, what the class stores, and its end. */
import { useState } from "preact/hooks";
import { Form } from "../../components/Form.tsx";
import { Notice } from "../../components/Notice.tsx";
import { Card } from "../../components/Page.tsx";
import { Table } from "../../components/Table.tsx";
import type { File as StoredFile, PersonalCode, Seat } from "../../store/api.generated.ts";
import { pathOf, type Kind } from "../../store/api.ts";
import { attempt } from "../../store/notices.ts";
import { usePolled } from "../../store/polling.ts";
import { formatBytes, formatNumber } from "../../strings/catalogue.ts";
import { t as classText } from "../../strings/class.ts";
import { t } from "../../strings/teach.ts";
import { offered } from "./sharing.ts";
import { api, deleteClass, type Room } from "./teacher.ts";

const EVERY_MS = 5000;

function Pupils({ group }: Room) {
  const { answer: seats = [], refresh } = usePolled(
    () => api.send<Seat[]>("GET", `classes/${group.id}/board`),
    EVERY_MS,
  );
  const [renewed, setRenewed] = useState<{ name: string; code: string } | null>(null);
  const rows = seats.map(({ pupil_id, nickname: name, hand_ins }) => {
    const path = `classes/${group.id}/pupils/${pupil_id}`;
    const rename = async () => {
      const nickname = prompt(t("newNickname"), name);
      if (nickname) await api.send("PATCH", path, { nickname });
    };
    const renew = async () => {
      if (!confirm(t("sureRenew", { name }))) return;
      setRenewed({ name, code: (await api.send<PersonalCode>("POST", `${path}/code`)).personal_code });
    };
    const remove = async () => confirm(t("sureRemove", { name })) && api.send("DELETE", path);
    return [
      <bdi key="name">{name}</bdi>,
      formatNumber(hand_ins),
      <div key={pupil_id} class="row">
        {Object.entries({ rename, renew, remove }).map(([word, act]) => (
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
      {rows.length ? <Table label={t("pupils")} {...{ head, rows }} /> : <p class="muted">{t("nobody")}</p>}
    </Card>
  );
}

function Storage({ group, refresh }: Room) {
  const { answer, refresh: relist } = usePolled(() => offered(group.id), EVERY_MS);
  const row = (kind: Kind, { id, name, bytes }: Pick<StoredFile, "id" | "name" | "bytes">) => {
    const remove = () => api.send("DELETE", pathOf(kind, id)).then(relist).then(refresh);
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
  const used = t("used", { used: formatBytes(group.used_bytes), quota: formatBytes(group.quota_bytes) });
  const head = [t("sharedFile"), classText("size"), classText("actions")];
  return (
    <Card title={t("storage")}>
      <p>{used}</p>
      <progress aria-label={used} max={group.quota_bytes} value={group.used_bytes} />
      {rows.length > 0 && <Table label={t("storage")} {...{ head, rows }} />}
    </Card>
  );
}

export function Manage({ group, refresh }: Room) {
  const { id, name, pupils } = group;
  const rename = async () => {
    const typed = prompt(t("className"), name);
    if (typed) await api.send("PATCH", `classes/${id}`, { name: typed }).then(refresh);
  };
  const end = async () => confirm(t("sureEnd", { name, count: pupils })) && deleteClass(id).then(refresh);
  return (
    <>
      <Pupils {...{ group, refresh }} />
      <div class="columns">
        <Storage {...{ group, refresh }} />
        <Card title={t("thisClass")}>
          <Form quiet action={t("renameClass")} onSubmit={rename} />
          <p>{t("endHint")}</p>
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
