/** What Python has to say of a file in an editor. */
import type { Remark } from "../../protocol/code.generated.ts";
import { useAnswer } from "../../store/asking.ts";
import type { EditedFile } from "../../store/code.ts";
import { call } from "../../store/python.ts";
import { t } from "../../strings/code.ts";
import { translated } from "../../strings/python.ts";
import type { Mark } from "./Editor.tsx";

const PAUSE_MS = 900;

/** What Python sees in a file without running it, once the typing has paused. */
export function useReading(source: string | null, file: EditedFile): Remark[] {
  const ask = async () => ({
    source,
    remarks: await call("code.read", { source: source!, file: file === "code" ? "model" : file }),
  });
  const { answer } = useAnswer(source === null ? null : ask, [source], PAUSE_MS);
  return answer?.source === source ? answer.remarks : [];
}

export function marksOf({ line, severity, text, related }: Remark): Mark[] {
  if (!line) return [];
  const others = related.map((other): Mark => ({ line: other, severity: "info", text: t("related", { line }) }));
  return [{ line, severity, text: translated(text) }, ...others];
}
