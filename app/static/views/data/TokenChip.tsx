import type { Token } from "../../protocol/tokens.generated.ts";
import { t } from "../../strings/data.ts";
import { visible } from "../../strings/visible.ts";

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
