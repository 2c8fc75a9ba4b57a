import { SelectField, type Option } from "../../components/Field.tsx";
import type { ReadOptions, Source } from "../../protocol/data.generated.ts";
import { chooseData, readOptions, source } from "../../store/data.ts";
import { attempt } from "../../store/notices.ts";
import { t } from "../../strings/data.ts";

const ENCODINGS = {
  "utf-8": "UTF-8",
  "utf-16": "UTF-16",
  cp1252: "Windows-1252",
  cp1250: "Windows-1250",
  cp1251: "Windows-1251",
  cp1253: "Windows-1253",
  cp1254: "Windows-1254",
  cp1255: "Windows-1255",
  cp1256: "Windows-1256",
  cp1257: "Windows-1257",
  cp1258: "Windows-1258",
  cp874: "Windows-874",
  "mac-roman": "Mac OS Roman",
  "koi8-r": "KOI8-R",
  cp932: "Shift JIS",
  gb18030: "GB 18030",
  big5: "Big5",
  cp949: "EUC-KR",
};

type Value = string | boolean;

export const readAgain = (change: Partial<ReadOptions>) =>
  attempt(() => chooseData(source.value, { ...readOptions.value, ...change }));

/** The choices that the files were read with. Each is shown only if it applies to one of them. */
export function ReadChoices({ sources }: { sources: Source[] }) {
  function field(name: keyof ReadOptions & keyof Source, label: string, choices: [Value, string][]) {
    const used = [...new Set(sources.map((file) => file[name]).filter((value) => value !== null))];
    if (!used.length) return null;
    const labels = new Map(choices);
    const chosen = readOptions.value[name];
    const found = used
      .map((value) => labels.get(value) ?? (name === "encoding" ? String(value).toUpperCase() : value))
      .join(", ");
    const options: Option[] = [
      { value: "null", label: chosen === null ? t("detected", { value: found }) : t("detect") },
      ...choices.map(([value, text]) => ({ value: JSON.stringify(value), label: text })),
    ];
    const change = (value: string) => readAgain({ [name]: JSON.parse(value) });
    return <SelectField {...{ label, options }} value={JSON.stringify(chosen)} onChange={change} />;
  }
  const columns = [...new Set(sources.flatMap((file) => file.columns))];
  const speakers = [...new Set(sources.flatMap((file) => file.speakers))];
  return (
    <div class="fields">
      {speakers.length > 1 && (
        <SelectField
          label={t("whoAnswers")}
          value={readOptions.value.assistant ?? ""}
          options={["", ...speakers].map((name) => ({ value: name, label: name || t("nobody") }))}
          onChange={(name) => readAgain({ assistant: name || null })}
        />
      )}
      {field("encoding", t("encodingField"), Object.entries(ENCODINGS))}
      {field(
        "column",
        t("column"),
        columns.map((name) => [name, name]),
      )}
      {field("header", t("header"), [
        [true, t("isHeader")],
        [false, t("isText")],
      ])}
      {field("lines", t("lines"), [
        [false, t("whole")],
        [true, t("eachLine")],
      ])}
    </div>
  );
}
