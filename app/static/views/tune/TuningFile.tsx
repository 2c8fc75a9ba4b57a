/** The editor, on a reward or on one of fine-tuning's loops. */
import { Icon } from "../../components/Icon.tsx";
import { isHidden } from "../../store/access.ts";
import { edit, show, sourceIn, type TuningFile as File } from "../../store/code.ts";
import { ORIGINAL } from "../../store/examples.ts";
import { saveFile } from "../../store/files.ts";
import { t } from "../../strings/code.ts";
import { translated } from "../../strings/python.ts";
import { Editor } from "../code/Editor.tsx";
import { marksOf, useReading } from "../code/remarks.ts";
import { Versions } from "../code/Versions.tsx";
import { mistake, method } from "./request.ts";

function TuningFile({ file }: { file: File }) {
  const [source, name, locked] = [sourceIn(file), `${file}.py`, isHidden("code")];
  const text = source ?? ORIGINAL[file];
  const read = useReading(source, file);
  const failed = mistake.value?.file === file && mistake.value.source === text ? [mistake.value] : null;
  const remarks = failed ?? read;
  return (
    <div class={`stack tuning-file ${file}`}>
      <Versions file={file} />
      <Editor
        key={`${file} ${locked}`}
        label={name}
        text={text}
        marks={remarks.flatMap(marksOf)}
        onChange={locked ? undefined : (typed) => edit(file, typed === ORIGINAL[file] ? null : typed)}
      />
      <div class="findings" aria-live="polite">
        {remarks.map(({ severity, line, text }) => (
          <p key={`${line} ${text}`} class={`notice ${severity}`} data-testid={`code-${severity}`}>
            {line && <strong>{t("line", { line })}</strong>} <span>{translated(text)}</span>
          </p>
        ))}
      </div>
      {file !== "reward" && (
        <div class="row">
          <button disabled={source === null} onClick={() => show(file, {})}>
            {t("original")}
          </button>
          <button class="quiet" onClick={() => saveFile(name, text, "text/x-python")}>
            <Icon name="download" /> {t("download", { file: name })}
          </button>
        </div>
      )}
    </div>
  );
}

export const RewardFile = () => <TuningFile file="reward" />;
export const LoopFile = () => <TuningFile key={method.value} file={method.value} />;
