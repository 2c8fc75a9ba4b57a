/** The editor, with its two files, their examples and edits, and what checking has found. */
import type { EditorView } from "@codemirror/view";
import { useSignalEffect } from "@preact/signals";
import { useEffect, useRef, useState } from "preact/hooks";
import { CopyField } from "../../components/CopyField.tsx";
import { Fold } from "../../components/Fold.tsx";
import { Icon } from "../../components/Icon.tsx";
import "../../components/tabs.css";
import type { ModelInfo } from "../../protocol/model.generated.ts";
import { checkCode, code, edit, fileOf, FILES, isEdited, review, sameCode, show, showCode } from "../../store/code.ts";
import { plan } from "../../store/choices.ts";
import type { Code, CodeFile } from "../../store/code.ts";
import { MODEL_FILES, ORIGINAL } from "../../store/examples.ts";
import { saveFile } from "../../store/files.ts";
import { model } from "../../store/model.ts";
import { attempt } from "../../store/notices.ts";
import { oneOf } from "../../store/shapes.ts";
import { choice } from "../../store/workspace/drafts.ts";
import { t } from "../../strings/code.ts";
import { translated } from "../../strings/python.ts";
import { Editor, goToLine } from "./Editor.tsx";
import { marksOf, useReading } from "./remarks.ts";
import { Tools } from "./Tools.tsx";
import { Versions } from "./Versions.tsx";

const DOWNLOADS = { code: "model.py", loop: "train.py" };

const tab = choice<CodeFile>("file", "code", oneOf("code", "loop"));

/** The files come after the #, so no server sees them. */
function linkToCode({ code, loop }: Code): string {
  const parts = [code ?? "", ...(loop === null ? [] : [loop])];
  const encoded = parts.map((source) => encodeURIComponent(source.replace(/\p{Surrogate}/gu, "\ufffd")));
  return new URL(`${location.pathname}#code/${encoded.join("/")}`, location.href).href;
}

/** The next run's recipe chooses the original model file. */
const architecture = () => plan.value?.config.architecture ?? "gpt";
const originalOf = (file: CodeFile) => (file === "code" ? MODEL_FILES[architecture()] : ORIGINAL[file]);
const nameOf = (file: CodeFile) => (file === "code" ? `${architecture()}.py` : FILES[file]);

/** The text of the file that a model runs. */
const runBy = (held: ModelInfo, file: CodeFile) =>
  held[file] ?? (file === "code" ? MODEL_FILES[held.config.architecture] : ORIGINAL[file]);

function showRunning(held: ModelInfo, file: CodeFile): void {
  const source = runBy(held, file);
  if (held[file] !== null || source === originalOf(file)) showCode({ [file]: held[file] });
  else show(file, { example: { name: held.config.architecture, source } });
}

function FileTabs() {
  return (
    <div class="tabs" role="group" aria-label={t("files")}>
      {(Object.keys(FILES) as CodeFile[]).map((file) => (
        <button key={file} aria-pressed={file === tab.value} onClick={() => (tab.value = file)}>
          <code>{nameOf(file)}</code> <small>{t(code.value[file] === null ? `${file}Job` : `${file}Edited`)}</small>
        </button>
      ))}
    </div>
  );
}

export function FileCard() {
  const [file, files, held] = [tab.value, code.value, model.value];
  const source = files[file];
  const running = held && runBy(held, file) === (source ?? originalOf(file));
  const handle = useRef<EditorView | null>(null);
  const [checking, setChecking] = useState(false);
  const [linking, setLinking] = useState(false);
  const [pointed, setPointed] = useState<{ line: number } | null>(null);
  const read = useReading(source, file);
  const checked = review.value && sameCode(review.value.of, files) ? review.value : null;
  const remarks =
    checked?.remarks.map((each) => ({ ...each, at: fileOf(each) })) ?? read.map((each) => ({ ...each, at: file }));

  function point(at: CodeFile, line: number): void {
    tab.value = at;
    setPointed({ line });
  }
  useEffect(() => void (pointed && goToLine(handle.current!, pointed.line)), [pointed]);
  useSignalEffect(() => {
    const [first] = review.value && sameCode(review.value.of, code.peek()) ? review.value.remarks : [];
    if (first?.severity === "error" && first.line) point(fileOf(first), first.line);
  });

  async function check() {
    setChecking(true);
    await attempt(checkCode);
    setChecking(false);
  }

  function status(): string {
    if (checking) return t("checking");
    if (!isEdited(files)) return t("isOriginal");
    if (!checked) return t("unchecked");
    const { parameters: count, original_parameters: original } = checked;
    return count === null ? "" : t("sound", { count, original });
  }

  return (
    <section class="card model-file">
      <FileTabs />
      <Versions file={file} />
      <Editor
        key={file}
        label={t(`${file}Editor`)}
        text={source ?? originalOf(file)}
        marks={remarks.filter(({ at }) => at === file).flatMap(marksOf)}
        onChange={(text) => edit(file, text === originalOf(file) ? null : text)}
        onCheck={check}
        handle={handle}
      />
      <div class="findings" aria-live="polite">
        {remarks.map(({ severity, line, text, at }) => (
          <p key={`${at} ${line} ${text}`} class={`notice ${severity}`} data-testid={`code-${severity}`}>
            {line && (
              <button onClick={() => point(at, line)}>
                {t(at === file ? "line" : "lineOf", { line, file: nameOf(at) })}
              </button>
            )}
            <span>{translated(text)}</span>
          </p>
        ))}
        <p class="row" data-testid="code-status">
          {status() && <strong>{status()}</strong>} {held && <span>{t(running ? "running" : "notRunning")}</span>}
          {held && !running && <button onClick={() => showRunning(held, file)}>{t("showRunning")}</button>}
        </p>
      </div>
      {checked?.printed && (
        <pre class="printed" role="group" aria-label={t("printed")} tabIndex={0}>
          {checked.printed}
        </pre>
      )}
      <div class="row">
        <button onClick={check}>{t("check")}</button>
        <button disabled={source === null} onClick={() => show(file, {})}>
          {t("original")}
        </button>
        <button class="quiet" onClick={() => saveFile(DOWNLOADS[file], source ?? originalOf(file), "text/x-python")}>
          <Icon name="download" /> {t("download", { file: DOWNLOADS[file] })}
        </button>
        <button class="quiet" disabled={!isEdited(files)} aria-expanded={linking} onClick={() => setLinking(!linking)}>
          {t("link")}
        </button>
      </div>
      {linking && isEdited(files) && (
        <CopyField label={t("address")} hint={t("linkHint")} action={t("copy")} address={linkToCode(files)} />
      )}
      <small>{t("keys")}</small>
      <Fold title={t("tools")}>
        <Tools />
      </Fold>
    </section>
  );
}
