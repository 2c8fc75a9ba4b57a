import { Card, Stat } from "../../components/Page.tsx";
import { Term } from "../../components/Term.tsx";
import type { DataSummary, Passage } from "../../protocol/data.generated.ts";
import { reading, summary } from "../../store/data.ts";
import { formatNumber } from "../../strings/catalogue.ts";
import { t } from "../../strings/data.ts";
import { translated } from "../../strings/python.ts";
import { ReadChoices } from "./ReadChoices.tsx";
import { Remarks } from "./Remarks.tsx";

function Said({ role, text }: Passage) {
  const speaker = role === "user" || role === "assistant" || role === "system" ? t(role) : null;
  return (
    <p dir="auto">
      {speaker && <b>{speaker}: </b>}
      {text}
    </p>
  );
}

function KeptAndLeftOut({ first_documents, left_out, sources }: DataSummary) {
  return (
    <div class="sides">
      <div>
        {left_out.length > 0 && <h3>{t("kept")}</h3>}
        <ol class="writing documents" tabIndex={0} aria-label={t("excerpt")}>
          {first_documents.map((passages, i) => (
            <li key={i}>
              {passages.map((passage, j) => (
                <Said key={j} {...passage} />
              ))}
            </li>
          ))}
        </ol>
      </div>
      {left_out.length > 0 && (
        <div data-testid="left-out">
          <h3>{t("leftOut")}</h3>
          <ul class="writing documents omissions" tabIndex={0} aria-label={t("leftOut")}>
            {left_out.map(({ file, why, count, examples }) => (
              <li key={file + why}>
                <b>
                  {translated(why)} {count > 1 && `(${formatNumber(count)})`}
                </b>
                {(sources.length > 1 || file !== sources[0].name) && <small>{file}</small>}
                {examples.map((example) => (
                  <q key={example} dir="auto">
                    {example}
                  </q>
                ))}
              </li>
            ))}
          </ul>
        </div>
      )}
    </div>
  );
}

function EachFile({ sources, files }: DataSummary) {
  return (
    <details class="account">
      <summary>{t("eachFile")}</summary>
      <ul tabIndex={0} aria-label={t("eachFile")}>
        {sources.map(({ name, format, encoding, column, documents }, i) => (
          <li key={i}>
            <b>{name}</b>: {[translated(format), encoding, column].filter(Boolean).join(", ")} (
            {formatNumber(documents)})
          </li>
        ))}
        {files > sources.length && <li>{t("moreFiles", { count: files - sources.length })}</li>}
      </ul>
    </details>
  );
}

export function Preview() {
  const read = summary.value;
  const status = (
    <span class="chip data-name" role="status" data-testid="data-name">
      {reading.value ? t("reading") : (read?.name ?? "–")}
    </span>
  );
  return (
    <Card title={t("preview")} aside={status}>
      {!read && <p class="blank">{t(reading.value ? "waiting" : "nothing")}</p>}
      {read && (
        <>
          <dl class="stats">
            <Stat label={<Term help={t("documentsHelp")}>{t("documents")}</Term>}>
              <span data-testid="documents">{formatNumber(read.documents)}</span>
            </Stat>
            <Stat label={t("characters")}>{formatNumber(read.characters)}</Stat>
            <Stat label={t("files")}>{read.files ? formatNumber(read.files) : "–"}</Stat>
          </dl>
          <KeptAndLeftOut {...read} />
          <Remarks {...read} />
          <ReadChoices sources={read.sources} />
          {read.files > 1 && <EachFile {...read} />}
        </>
      )}
    </Card>
  );
}
