/** The editor, with its examples and what checking has found. */
import type { EditorView } from "@codemirror/view";
import { useSignalEffect } from "@preact/signals";
import { useRef, useState } from "preact/hooks";
import { SelectField } from "../../components/Field.tsx";
import { Fold } from "../../components/Fold.tsx";
import { Icon } from "../../components/Icon.tsx";
import type { Remark } from "../../protocol/code.generated.ts";
import { useAnswer } from "../../store/asking.ts";
import { checkDraft, desk, edit, replaceDraft, review } from "../../store/code.ts";
import { EXAMPLES, NAMES, ORIGINAL } from "../../store/examples.ts";
import { saveFile } from "../../store/files.ts";
import { model } from "../../store/model.ts";
import { attempt, notify } from "../../store/notices.ts";
import { call } from "../../store/python.ts";
import { t } from "../../strings/code.ts";
import { Editor, goToLine, type Mark } from "./Editor.tsx";
import { Tools } from "./Tools.tsx";

const PAUSE_MS = 900;

/** What Python sees in the draft without running it, once the typing has paused. */
function useReading(draft: string | null): Remark[] {
  const ask = async () => ({ source: draft, remarks: await call("code.read", { source: draft! }) });
  const { answer } = useAnswer(draft === null ? null : ask, [draft], PAUSE_MS);
  return answer?.source === draft ? answer.remarks : [];
}

function marksOf({ line, severity, text, related }: Remark): Mark[] {
  if (!line) return [];
  const others = related.map((other): Mark => ({ line: other, severity: "info", text: t("related", { line }) }));
  return [{ line, severity, text }, ...others];
}

function offerLink(source: string): void {
  const href = `${location.pathname}#code/${encodeURIComponent(source.replace(/\p{Surrogate}/gu, "\ufffd"))}`;
  notify({ kind: "success", text: t("linkReady"), action: { label: "model.py", href } });
  scrollTo(0, 0);
}

export function FileCard() {
  const { draft, shelved } = desk.value;
  const handle = useRef<EditorView | null>(null);
  const [checking, setChecking] = useState(false);
  const read = useReading(draft);
  const checked = review.value?.source === draft ? review.value : null;
  const remarks = checked?.remarks ?? read;
  const held = model.value;

  useSignalEffect(() => {
    const [first] = review.value?.source === desk.peek().draft ? review.value.remarks : [];
    if (first?.severity === "error" && first.line) goToLine(handle.current!, first.line);
  });

  async function check() {
    setChecking(true);
    await attempt(checkDraft);
    setChecking(false);
  }

  function status(): string {
    if (checking) return t("checking");
    if (draft === null) return t("isOriginal");
    if (!checked) return t("unchecked");
    const { parameters: count, original_parameters: original } = checked;
    return count === null ? "" : t("sound", { count, original });
  }

  return (
    <section class="card model-file">
      <div class="row action">
        <SelectField
          label={t("example")}
          value={NAMES.find((name) => EXAMPLES.get(name) === draft) ?? ""}
          options={[{ value: "", label: t("choose") }, ...NAMES.map((name) => ({ value: name, label: t(name) }))]}
          onChange={(name) => name && replaceDraft(EXAMPLES.get(name)!)}
        />
        <button onClick={check}>{t("check")}</button>
        <button disabled={draft === null} onClick={() => replaceDraft(null)}>
          {t("original")}
        </button>
      </div>
      <Editor
        label={t("editor")}
        text={draft ?? ORIGINAL}
        marks={remarks.flatMap(marksOf)}
        onChange={(text) => edit(text === ORIGINAL ? null : text)}
        onCheck={check}
        handle={handle}
      />
      <div class="findings" aria-live="polite">
        {remarks.map(({ severity, line, text }) => (
          <p key={`${line} ${text}`} class={`notice ${severity}`} data-testid={`code-${severity}`}>
            {line && <button onClick={() => goToLine(handle.current!, line)}>{t("line", { line })}</button>}
            <span>{text}</span>
          </p>
        ))}
        <p class="row" data-testid="code-status">
          {status() && <strong>{status()}</strong>}{" "}
          {held && <span>{t(held.code === draft ? "running" : "notRunning")}</span>}
          {held && held.code !== draft && <button onClick={() => replaceDraft(held.code)}>{t("showRunning")}</button>}
        </p>
      </div>
      {checked?.printed && (
        <pre class="printed" role="group" aria-label={t("printed")} tabIndex={0}>
          {checked.printed}
        </pre>
      )}
      <div class="row">
        {shelved !== null && shelved !== draft && (
          <button onClick={() => replaceDraft(shelved, true)}>{t("shelved")}</button>
        )}
        <button class="quiet" onClick={() => saveFile("model.py", draft ?? ORIGINAL, "text/x-python")}>
          <Icon name="download" /> {t("download")}
        </button>
        <button class="quiet" disabled={draft === null} onClick={() => offerLink(draft!)}>
          {t("link")}
        </button>
      </div>
      <small>{t("keys")}</small>
      <Fold title={t("tools")}>
        <Tools />
      </Fold>
    </section>
  );
}
