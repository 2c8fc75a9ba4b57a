/** On the teacher's Lesson page: the notebooks that the class is given. */
import { useState } from "preact/hooks";
import { SelectField } from "../../../components/Field.tsx";
import { Notice } from "../../../components/Notice.tsx";
import { Card } from "../../../components/Page.tsx";
import type { Class, File as StoredFile } from "../../../store/api.generated.ts";
import { pathOf } from "../../../store/api.ts";
import { attempt, Problem } from "../../../store/notices.ts";
import { usePolled } from "../../../store/polling.ts";
import { notebooks } from "../../../store/workspace/notebooks.ts";
import { t } from "../../../strings/classwork.ts";
import { t as notebookText } from "../../../strings/notebook.ts";
import { api, openClass } from "../../teach/teacher.ts";
import { replace } from "../classwork/sending.ts";
import { COURSE, readChapter, titleOf } from "../course.ts";
import { titleOfFile, toIpynb, withoutOutputs } from "../formats.ts";

const EVERY_MS = 30_000;

function Sharing({ group: { id: class_id, lesson } }: { group: Class }) {
  const ask = () => api.list<StoredFile>("notebooks", { class_id, purpose: "shared" });
  const { answer: shared = [], refresh } = usePolled(ask, EVERY_MS);
  const [chosen, setChosen] = useState<string>(COURSE[0]);
  const options = [
    ...COURSE.map((chapter) => ({ value: chapter, label: titleOf(chapter) })),
    ...notebooks.entries.value.map(({ id, name }) => ({ value: id, label: t("myOwn", { name }) })),
  ];
  const share = async () => {
    const chapter = COURSE.find((each) => each === chosen);
    const content = await (chapter ? readChapter(chapter) : notebooks.content(chosen));
    if (!content) throw new Problem(notebookText("gone"));
    const name = `${chapter ? titleOf(chapter) : notebooks.find(chosen)!.name}.ipynb`;
    await replace(api, new File([toIpynb(withoutOutputs(content))], name), { class_id, purpose: "shared" });
    await refresh();
  };
  const withdraw = ({ id }: StoredFile) => api.send("DELETE", pathOf("notebooks", id)).then(refresh);
  return (
    <Card title={t("notebooks")}>
      <p class="muted">{t("shareHint")}</p>
      <div class="row action">
        <SelectField label={t("which")} value={chosen} options={options} onChange={setChosen} />
        <button onClick={() => attempt(share)}>{t("share")}</button>
      </div>
      {shared.map((file) => (
        <p key={file.id} class="row" data-testid="shared-notebook">
          <bdi>{titleOfFile(file.name)}</bdi>
          <button class="quiet" onClick={() => attempt(() => withdraw(file))}>
            {t("withdraw")}
          </button>
        </p>
      ))}
      {shared.length > 0 && (lesson.hidden.includes("code") || lesson.checkpoint) && (
        <Notice kind="warning" text={t("hidden")} />
      )}
    </Card>
  );
}

export default function SharedNotebooks() {
  return openClass.value && <Sharing key={openClass.value.id} group={openClass.value} />;
}
