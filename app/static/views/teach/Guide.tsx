/** Chooses one of Learn's lessons for the class, or the teacher's edited copy of one. */
import { SelectField } from "../../components/Field.tsx";
import { Card } from "../../components/Page.tsx";
import { listLessons } from "../../store/lessons/index.ts";
import { usePolled } from "../../store/polling.ts";
import { language } from "../../store/preferences.ts";
import { t } from "../../strings/teach.ts";

const EVERY_MS = 5000;

/** One of the six goes by its id, so that each pupil reads it in their own language. */
export function Guide({ guide, onChange }: { guide: string | null; onChange(guide: string | null): void }) {
  const { answer: lessons } = usePolled(listLessons, EVERY_MS, [language.value]);
  const choices = [
    { guide: null, label: t("noGuide") },
    ...(lessons ?? []).map(({ id, title, source, own }) =>
      own ? { guide: source, label: t("myCopy", { title }) } : { guide: id, label: title },
    ),
  ];
  if (!choices.some((each) => each.guide === guide)) choices.push({ guide, label: t("earlierCopy") });
  return (
    <Card title={t("guide")} aside={<a href="#learn">{t("toLearn")}</a>}>
      <SelectField
        label={t("whichGuide")}
        hint={t("guideHint")}
        value={String(choices.findIndex((each) => each.guide === guide))}
        options={choices.map(({ label }, n) => ({ value: String(n), label }))}
        onChange={(n) => onChange(choices[Number(n)].guide)}
      />
    </Card>
  );
}
