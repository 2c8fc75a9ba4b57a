import { useState } from "preact/hooks";
import { Field } from "../../components/Field.tsx";
import { Icon } from "../../components/Icon.tsx";
import type { Embeddings } from "../../protocol/talk.generated.ts";
import { saveFile } from "../../store/files.ts";
import { attempt, Problem } from "../../store/notices.ts";
import { call } from "../../store/python.ts";
import { text as isText } from "../../store/shapes.ts";
import { writing } from "../../store/workspace/drafts.ts";
import { formatNumber } from "../../strings/catalogue.ts";
import { t } from "../../strings/talk.ts";

const MOST_SENTENCES = 30;

const written = writing("sentences", "", isText);

export function Likeness() {
  const [found, setFound] = useState<(Embeddings & { texts: string[] }) | null>(null);
  const compare = async () => {
    const texts = written.value.split("\n").filter((line) => line.trim());
    if (texts.length < 2 || texts.length > MOST_SENTENCES) throw new Problem(t("howMany", { most: MOST_SENTENCES }));
    setFound({ ...(await call("talk.embed", { texts })), texts });
  };
  const save = () => {
    const records = found!.texts.map((text, row) => ({ text, embedding: [...found!.vectors[row]] }));
    saveFile("embeddings.json", JSON.stringify(records), "application/json");
  };
  return (
    <>
      <Field label={t("sentences")} hint={t("sentencesHint")}>
        {(control) => (
          <textarea
            {...control}
            rows={3}
            value={written.value}
            onInput={({ currentTarget }) => (written.value = currentTarget.value)}
          />
        )}
      </Field>
      <div class="row">
        <button onClick={() => attempt(compare)}>{t("compareSentences")}</button>
        {found && (
          <button onClick={save}>
            <Icon name="download" /> {t("saveVectors")}
          </button>
        )}
      </div>
      {found && (
        <div class="scroll" tabIndex={0} role="group" aria-label={t("likeness")}>
          <table class="likeness">
            <thead>
              <tr>
                <td />
                {found.texts.map((_, column) => (
                  <th key={column}>{column + 1}</th>
                ))}
              </tr>
            </thead>
            <tbody>
              {found.similarity.map((cosines, row) => (
                <tr key={row}>
                  <th scope="row">
                    {row + 1}. {found.texts[row]}
                  </th>
                  {cosines.map((cosine, column) => (
                    <td key={column} style={{ "--likeness": `${Math.round(Math.max(cosine, 0) * 35)}%` }}>
                      {formatNumber(cosine, 2)}
                    </td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
    </>
  );
}
