/** Shows someone else's code, and asks whether it may run. */
import { useEffect, useRef } from "preact/hooks";
import { attempt } from "../../store/notices.ts";
import { question } from "../../store/trust.ts";
import { t } from "../../strings/code.ts";
import { Editor } from "./Editor.tsx";

export default function Consent() {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  if (!question.value) return null;
  const { name, code, agreed } = question.value;
  const agree = () => {
    dialog.current!.close();
    void attempt(agreed);
  };
  return (
    <dialog ref={dialog} class="consent" aria-labelledby="consent-title" onClose={() => (question.value = null)}>
      <div class="stack">
        <h2 id="consent-title">{name === null ? t("askLink") : t("askFile", { name })}</h2>
        <p>{question.value.terms ?? t("boundary")}</p>
        <Editor label={t("theirs")} text={code} />
        <div class="row">
          <button autofocus onClick={() => dialog.current!.close()}>
            {t("refuse")}
          </button>
          <button class="primary" onClick={agree}>
            {question.value.agree ?? t(name === null ? "agreeLink" : "agreeFile")}
          </button>
        </div>
      </div>
    </dialog>
  );
}
