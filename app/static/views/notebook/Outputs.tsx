/** What a cell has shown. It may have come from any file, so each part is text, a checked picture or a drawing. */
import { useEffect, useRef, useState } from "preact/hooks";
import { Icon } from "../../components/Icon.tsx";
import { saveFile } from "../../store/files.ts";
import { theme } from "../../store/preferences.ts";
import type { Output } from "../../store/workspace/notebooks.ts";
import { t } from "../../strings/notebook.ts";
import { translated } from "../../strings/python.ts";
import { parsed, type Failure } from "./formats.ts";
import { Markdown } from "./Markdown.tsx";

function Figure({ json }: { json: string }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [words, setWords] = useState<string | null>("");
  useEffect(() => {
    import("./plotting.ts")
      .then(({ drawFigure, wordsOf }) => {
        const figure = JSON.parse(json);
        if (canvas.current) drawFigure(figure, canvas.current);
        setWords(wordsOf(figure));
      })
      .catch(() => setWords(null));
  }, [json, theme.value]);
  const save = () => canvas.current!.toBlob((blob) => blob && saveFile("figure.png", blob, blob.type));
  return (
    <div class="figure">
      {words === null && <p class="muted">{t("badFigure")}</p>}
      <canvas ref={canvas} hidden={words === null} role="img" aria-label={`${t("figure")} ${words}`.trim()} />
      <button class="quiet icon-only" aria-label={t("saveFigure")} title={t("saveFigure")} onClick={save}>
        <Icon name="download" />
      </button>
    </div>
  );
}

function Bar({ json }: { json: string }) {
  const { words, done } = parsed<{ words: string; done: number | null }>(json);
  return (
    <div class="bar">
      {Number.isFinite(done) && <progress aria-label={t("progress")} value={done!} />}
      <pre>{String(words)}</pre>
    </div>
  );
}

function Traceback({ json }: { json: string }) {
  const { name, message, trace } = parsed<Failure>(json);
  return (
    <pre>
      {trace ? `${trace}\n` : ""}
      <strong>{[name, translated(message ?? "")].filter(Boolean).join(": ")}</strong>
    </pre>
  );
}

function Shown({ kind, text }: Output) {
  if (kind === "figure") return <Figure json={text} />;
  if (kind === "bar") return <Bar json={text} />;
  if (kind === "error") return <Traceback json={text} />;
  if (kind === "markdown") return <Markdown source={text} />;
  if (kind === "image") return /^data:image\/(png|jpeg|gif);/.test(text) ? <img src={text} alt={t("figure")} /> : null;
  // Set from the bottom, so that a long output shows its newest lines.
  return (
    <div class="tail" tabIndex={text.split("\n", 26).length > 25 ? 0 : undefined}>
      <pre>{text.replace(/[\r\n]$/, "")}</pre>
    </div>
  );
}

export function Outputs({ outputs }: { outputs: Output[] }) {
  return (
    <div class="outputs" role="log" aria-label={t("output")}>
      {outputs.map(({ kind, text }, place) => (
        <div key={place} class="output" data-kind={kind} data-testid="cell-output">
          <Shown {...{ kind, text }} />
        </div>
      ))}
    </div>
  );
}
