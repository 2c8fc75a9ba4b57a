import { FileButton } from "../../components/FileDrop.tsx";
import { Table } from "../../components/Table.tsx";
import { saveFile } from "../../store/files.ts";
import { attempt } from "../../store/notices.ts";
import { keptFiles } from "../../store/workspace/notebooks.ts";
import { formatBytes } from "../../strings/catalogue.ts";
import { t } from "../../strings/notebook.ts";
import { inTurn } from "./book.ts";
import { addFiles, offered } from "./folder.ts";

export function Files() {
  const rows = offered.value.map(({ name, bytes, text, read }) => [
    <code key="name">{name}</code>,
    formatBytes(bytes),
    text ? (
      t("aText")
    ) : (
      <div key="actions" class="row">
        <button onClick={() => attempt(async () => saveFile(name, (await read()) ?? ""))}>{t("saveFile")}</button>
        <button class="quiet" onClick={() => confirm(t("sure", { name })) && attempt(() => keptFiles.remove(name))}>
          {t("deleteFile")}
        </button>
      </div>
    ),
  ]);
  return (
    <>
      <p class="muted">{t("filesHint")}</p>
      <Table label={t("files")} head={[t("file"), t("size"), t("actions")]} rows={rows} />
      <div class="row">
        <FileButton multiple onFiles={(files) => attempt(() => inTurn(() => addFiles(files)))}>
          {t("addFiles")}
        </FileButton>
      </div>
    </>
  );
}
