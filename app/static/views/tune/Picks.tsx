/** The user picks the better of two answers, again and again. DPO learns from the picks. */
import { useEffect, useState } from "preact/hooks";
import { TextField } from "../../components/Field.tsx";
import { Fold } from "../../components/Fold.tsx";
import { Icon } from "../../components/Icon.tsx";
import { picks, type Pick } from "../../store/conversations.ts";
import { saveFile } from "../../store/files.ts";
import { modelId } from "../../store/hand.ts";
import { masked } from "../../store/masking.ts";
import { model } from "../../store/model.ts";
import { attempt } from "../../store/notices.ts";
import { call } from "../../store/python.ts";
import { phase } from "../../store/run.ts";
import { text } from "../../store/shapes.ts";
import { writing } from "../../store/workspace/drafts.ts";
import { t } from "../../strings/tune.ts";

const question = writing("picking", "Tell me about the sea", text); // the ready models know English alone

const shown = (answer: string) => masked(answer.trim()) || t("nothing");

function save(): void {
  const lines = picks.value.map((pick) => `${JSON.stringify(pick)}\n`);
  saveFile("picks.jsonl", lines.join(""), "application/jsonl");
}

function Picked({ prompt, chosen, rejected, index }: Pick & { index: number }) {
  const remove = () => (picks.value = picks.value.filter((_, n) => n !== index));
  return (
    <li>
      <p>
        <span class="muted">{prompt}</span>
        <ins>{shown(chosen)}</ins>
        <del>{shown(rejected)}</del>
      </p>
      <button class="quiet icon-only" aria-label={t("removePick", { number: index + 1 })} onClick={remove}>
        <Icon name="close" />
      </button>
    </li>
  );
}

export function Picks() {
  const [pair, setPair] = useState<{ prompt: string; answers: string[] } | null>(null);
  const [asking, setAsking] = useState(false);
  useEffect(() => setPair(null), [modelId.value]);
  const ready = Boolean(model.value) && phase.value === "idle" && !asking;

  async function ask(prompt: string): Promise<void> {
    setAsking(true);
    let answers = null as string[] | null;
    await attempt(async () => (answers = await call("picking.answers", { question: prompt })));
    setPair(answers && { prompt, answers });
    setAsking(false);
  }

  function pick(n: number): void {
    if (!pair || !ready) return;
    picks.value = [...picks.value, { prompt: pair.prompt, chosen: pair.answers[n], rejected: pair.answers[1 - n] }];
    void ask(pair.prompt);
  }

  function submit(event: Event): void {
    event.preventDefault();
    if (ready) void ask(question.value);
  }

  // The buttons are never disabled while the next two are drawn, so that the keyboard's focus stays.
  return (
    <>
      <form class="row action asking" onSubmit={submit}>
        <TextField label={t("question")} value={question.value} onChange={(typed) => (question.value = typed)} />
        <button aria-disabled={!ready}>{t(pair?.prompt === question.value ? "askAgain" : "ask")}</button>
      </form>
      {pair && (
        <div class="pair" role="group" aria-label={t("better")} aria-busy={asking}>
          <p>{t("better")}</p>
          {pair.answers.map((answer, n) => (
            <button key={n} aria-disabled={!ready} onClick={({ detail }) => detail < 2 && pick(n)}>
              {shown(answer)}
            </button>
          ))}
        </div>
      )}
      <small role="status">{t(asking && !pair ? "answering" : "pickHint")}</small>
      <Fold title={t("picked", { count: picks.value.length })}>
        <ol class="picked">
          {picks.value.map((each, index) => (
            <Picked key={index} {...{ ...each, index }} />
          ))}
        </ol>
        <div class="row">
          <button disabled={!picks.value.length} onClick={save}>
            <Icon name="download" /> {t("export")}
          </button>
        </div>
      </Fold>
    </>
  );
}
