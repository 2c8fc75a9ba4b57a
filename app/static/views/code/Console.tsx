/** A Python prompt beside the model in hand. */
import { signal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { Card } from "../../components/Page.tsx";
import type { Answer } from "../../protocol/console.generated.ts";
import { explain } from "../../store/notices.ts";
import { call, ranCode } from "../../store/python.ts";
import { t } from "../../strings/code.ts";

const MOST_ENTRIES = 100;
const SUGGESTIONS = [
  "{name: w.shape for name, w in weights.items()}",
  "np.std(weights['embedding'])",
  "await generate('the ', max_tokens=80)",
];

const entries = signal<({ source: string } & Answer)[]>([]);
const typed = signal("");
const running = signal<AbortController | null>(null);
let back = 0; // how many entries back the up arrow has gone

async function run(): Promise<void> {
  const source = typed.value;
  if (running.value || !source.trim()) return;
  const { signal: stopped } = (running.value = new AbortController());
  [typed.value, ranCode.value, back] = ["", true, 0];
  const answer = await call("console.run", { source }, stopped).catch((error) => ({
    printed: "",
    error: explain(error)?.text ?? t("interrupted"),
  }));
  entries.value = [...entries.value, { ...answer, source }].slice(-MOST_ENTRIES);
  running.value = null;
}

function onKeyDown(event: KeyboardEvent): void {
  const recalled = entries.value.at(-back)?.source;
  const browsing = typed.value === "" || (back > 0 && typed.value === recalled);
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing) void run();
  else if (browsing && (event.key === "ArrowUp" || event.key === "ArrowDown")) {
    back = Math.min(Math.max(back + (event.key === "ArrowUp" ? 1 : -1), 0), entries.value.length);
    typed.value = back ? entries.value.at(-back)!.source : "";
  } else return;
  event.preventDefault();
}

export function Console() {
  const [log, box] = [useRef<HTMLDivElement>(null), useRef<HTMLTextAreaElement>(null)];
  useEffect(() => void log.current?.scrollTo(0, log.current.scrollHeight), [entries.value]);
  const suggest = (source: string) => {
    typed.value = source;
    box.current?.focus();
  };
  return (
    <Card title={t("console")} class="console">
      <p class="muted">{t("consoleLead")}</p>
      <div class="printed" ref={log} role="log" aria-label={t("console")} tabIndex={0} hidden={!entries.value.length}>
        {entries.value.map(({ source, printed, error }) => (
          <div data-testid="console-entry">
            <pre class="asked">{source}</pre>
            {printed && <pre data-testid="console-printed">{printed.trimEnd()}</pre>}
            {error && <pre class="failed">{error}</pre>}
          </div>
        ))}
      </div>
      <div class="prompt">
        <textarea
          ref={box}
          aria-label={t("entry")}
          aria-describedby="console-hint"
          rows={Math.min(typed.value.split("\n").length, 10)}
          spellcheck={false}
          autocapitalize="off"
          value={typed.value}
          onInput={({ currentTarget }) => (typed.value = currentTarget.value)}
          onKeyDown={onKeyDown}
        />
        <button onClick={() => (running.value ? running.value.abort() : run())}>
          {t(running.value ? "interrupt" : "run")}
        </button>
      </div>
      <div class="row">
        <small id="console-hint">{t("entryHint")}</small>
        {SUGGESTIONS.map((source) => (
          <button key={source} class="suggestion" onClick={() => suggest(source)}>
            {source}
          </button>
        ))}
      </div>
    </Card>
  );
}
