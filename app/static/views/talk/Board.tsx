import { useSignalEffect } from "@preact/signals";
import { useRef } from "preact/hooks";
import { Card } from "../../components/Page.tsx";
import { modelName } from "../../store/hand.ts";
import { masked, maskedPieces } from "../../store/masking.ts";
import { attempt } from "../../store/notices.ts";
import { t } from "../../strings/talk.ts";
import { chatting, clear, exchanges, goOn, latest, retry, unfinished, writing, type Exchange } from "./exchange.ts";

function Answer({ start, text, before }: { start: string; text: string; before: boolean }) {
  const [given, written] = maskedPieces([start, text]);
  return (
    <p>
      {!chatting.value && <mark>{given}</mark>}
      <span data-testid={before ? "before" : "completion"}>{written}</span>
    </p>
  );
}

function Said({ asked, answers }: Exchange) {
  return (
    <>
      {chatting.value && <p class="question">{masked(asked)}</p>}
      <div class="answers">
        {[...answers].reverse().map(({ prompt: { before }, reply }) => (
          <div key={String(before)}>
            {answers.length > 1 && <h3>{t(before ? "before" : "after")}</h3>}
            <Answer start={chatting.value ? "" : asked} text={reply.value.text} before={before} />
            {reply.value.unread > 0 && <p class="ended">{t("unread", { count: reply.value.unread })}</p>}
            {reply.value.finished && !reply.value.text && <p class="ended">{t("ended")}</p>}
          </div>
        ))}
      </div>
    </>
  );
}

export function Board() {
  const log = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  useSignalEffect(() => {
    void latest.value?.answers.map(({ reply }) => reply.value);
    requestAnimationFrame(() => following.current && log.current?.scrollTo(0, log.current.scrollHeight));
  });
  const busy = Boolean(writing.value);
  return (
    <Card class="board talk" title={t("board")} aside={<span>{modelName.value}</span>}>
      {latest.value ? (
        <>
          <div
            ref={log}
            class="writing"
            tabIndex={0}
            role="log"
            aria-label={t("board")}
            aria-busy={busy}
            onScroll={({ currentTarget: box }) =>
              (following.current = box.scrollHeight - box.scrollTop - box.clientHeight < 80)
            }
          >
            {exchanges.value.map((exchange, index) => (
              <Said key={index} {...exchange} />
            ))}
          </div>
          <fieldset class="row" disabled={busy}>
            <button onClick={() => attempt(retry)}>{t("retry")}</button>
            {unfinished.value && <button onClick={() => attempt(goOn)}>{t("more")}</button>}
            <button class="quiet" onClick={clear}>
              {t("clear")}
            </button>
          </fieldset>
        </>
      ) : (
        <p class="blank">{t("boardEmpty")}</p>
      )}
    </Card>
  );
}
