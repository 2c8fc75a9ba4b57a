/** Above every view, since a file can be dropped on several: the progress of long work, and a question about a file. */
import { SelectField } from "../../../components/Field.tsx";
import { chooseData, columnWanted } from "../../../store/data.ts";
import { attempt, clearAway } from "../../../store/notices.ts";
import { cancelWork, working } from "../../../store/work.ts";
import { t } from "../../../strings/data.ts";
import "../data.css";

const STAGES = ["reading", "counting", "merging", "encoding"] as const;

const bringIntoView = (card: HTMLElement | null) => card?.querySelector("select")?.focus();

function cancelQuestion(): void {
  columnWanted.value = null;
  clearAway("error");
  document.querySelector("main")?.focus();
}

export default function DataStatus() {
  const [job, question] = [working.value, columnWanted.value];
  const stage = t(STAGES.find((name) => name === job?.stage) ?? "reading");
  return (
    <>
      {question && (
        <section class="card" ref={bringIntoView}>
          <SelectField
            label={t("whichColumn")}
            value=""
            options={["", ...question.columns].map((name) => ({ value: name, label: name }))}
            onChange={(column) => attempt(() => chooseData(question.source, { ...question.options, column }))}
          />
          <div class="row">
            <button onClick={() => attempt(() => chooseData(question.source, { ...question.options, plain: true }))}>
              {t("asPlain")}
            </button>
            <button onClick={cancelQuestion}>{t("cancel")}</button>
          </div>
        </section>
      )}
      {job && (
        <section class="card working">
          <span role="status">{stage}</span>
          <progress aria-label={stage} {...(job.stage !== "opening" && { value: job.done })} />
          <button onClick={() => attempt(cancelWork)}>{t("cancel")}</button>
        </section>
      )}
    </>
  );
}
