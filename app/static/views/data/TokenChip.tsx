import type { Token } from "../../protocol/tokens.generated.ts";
import { t } from "../../strings/data.ts";

const MARKS: Record<string, string> = { " ": "·", "\n": "↵", "\t": "→" };
const visible = (label: string) =>
  label.replace(
    /[\p{C}\p{Z}]/gu,
    (blank) => MARKS[blank] ?? `\\u${blank.codePointAt(0)!.toString(16).padStart(4, "0")}`,
  );

/** `place` picks the colour, so that neighbours differ. */
export function TokenChip(props: { token: Token; place?: number; marked?: boolean; numbered?: boolean }) {
  const { token, place = 0, marked, numbered } = props;
  return (
    <span
      class={`token ${token.id === null ? "unknown" : ""} ${marked ? "marked" : ""}`}
      style={{ "--tone": `var(--series-${(place % 6) + 1})` }}
      title={String(token.id ?? t("notKnown"))}
    >
      {numbered ? (token.id ?? "?") : visible(token.label)}
    </span>
  );
}
