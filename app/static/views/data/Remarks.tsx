/** What the readers made of the files, each with the one click that undoes it. */
import { Notice } from "../../components/Notice.tsx";
import type { DataSummary } from "../../protocol/data.generated.ts";
import { t } from "../../strings/data.ts";
import { translated } from "../../strings/python.ts";
import { readAgain } from "./ReadChoices.tsx";

const MOST_NOTES = 3;

export function Remarks({ sources, private: others }: DataSummary) {
  const notes = sources.flatMap(({ name, notes }) => notes.map((note) => `${name}: ${translated(note)}`));
  const formats = [...new Set(sources.filter(({ plain }) => plain === false).map(({ format }) => format))];
  const [plain, cut] = [sources.some((file) => file.plain), sources.some((file) => file.cut_licence)];
  return (
    <>
      {(plain || formats.length > 0) && (
        <p class="offered">
          {plain ? t("readPlainly") : t("readAs", { format: formats.map(translated).join(", ") })}
          <button onClick={() => readAgain({ plain: plain ? null : true })}>{t(plain ? "byFormat" : "asPlain")}</button>
        </p>
      )}
      {sources.some(({ cut_licence }) => cut_licence !== null) && (
        <p class="offered">
          {t(cut ? "licenceCut" : "licenceFound")}
          <button onClick={() => readAgain({ cut_licence: cut ? null : true })}>
            {t(cut ? "keepLicence" : "cutLicence")}
          </button>
        </p>
      )}
      {others && <Notice kind="warning" text={t("private")} />}
      {notes.slice(0, MOST_NOTES).map((note) => (
        <Notice key={note} kind="warning" text={note} />
      ))}
    </>
  );
}
