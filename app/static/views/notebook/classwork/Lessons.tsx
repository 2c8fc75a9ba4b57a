/** For a pupil: the notebooks that the teacher has shared, to work on and to hand in. */
import { Icon } from "../../../components/Icon.tsx";
import { Card } from "../../../components/Page.tsx";
import { isHidden } from "../../../store/access.ts";
import type { File as StoredFile } from "../../../store/api.generated.ts";
import { fileOf } from "../../../store/api.ts";
import { attempt, notify, Problem } from "../../../store/notices.ts";
import { usePolled } from "../../../store/polling.ts";
import { notebooks } from "../../../store/workspace/notebooks.ts";
import { formatTime } from "../../../strings/catalogue.ts";
import { t } from "../../../strings/classwork.ts";
import { t as notebookText } from "../../../strings/notebook.ts";
import { api } from "../../class/member.ts";
import { book, inTurn, openCopy } from "../book.ts";
import { readNotebook, titleOfFile, toIpynb } from "../formats.ts";
import { replace } from "./sending.ts";

const EVERY_MS = 10_000;

/** On a laptop that has no copy, the pupil goes on from what they handed in, unless the teacher's is newer. */
async function workOn(shared: StoredFile, handedIn?: StoredFile): Promise<void> {
  const { id, name } = handedIn && handedIn.created > shared.created ? handedIn : shared;
  const read = async () => readNotebook(await api.download(fileOf("notebooks", id), name));
  await openCopy(titleOfFile(name), read, { origin: shared.id, foreign: true });
  location.hash = "notebook";
}

async function handIn(id: string, { name }: StoredFile): Promise<void> {
  const content = await inTurn(() => notebooks.content(id));
  if (!content) throw new Problem(notebookText("gone"));
  await replace(api, new File([toIpynb(content)], name), { purpose: "hand-in" });
  notify({ kind: "success", text: t("arrived") });
}

export default function Lessons() {
  const { answer: files = [], refresh } = usePolled(() => api.list<StoredFile>("notebooks"), EVERY_MS);
  const shared = files.filter(({ purpose }) => purpose === "shared");
  if (!shared.length || isHidden("notebook")) return null;
  const rows = shared.map((file) => {
    const copy = notebooks.entries.value.find(({ origin }) => origin === file.id);
    const handedIn = files.findLast(({ purpose, name }) => purpose === "hand-in" && name === file.name);
    const shown = copy && copy.id === book.value?.id && location.hash === "#notebook";
    return (
      <div key={file.id} class="row" role="group" aria-label={titleOfFile(file.name)}>
        <strong>{titleOfFile(file.name)}</strong>
        {!shown && <button onClick={() => attempt(() => workOn(file, handedIn))}>{t("workOn")}</button>}
        {copy && (
          <button onClick={() => attempt(() => handIn(copy.id, file).then(refresh))}>
            <Icon name="upload" /> {t("handIn")}
          </button>
        )}
        {handedIn && <small>{t("handedIn", { time: formatTime(1000 * handedIn.created) })}</small>}
      </div>
    );
  });
  return <Card title={t("fromTeacher")}>{rows}</Card>;
}
