/** What a model wrote, with the passages marked that stand in its training text. */
import type { Passage } from "../../protocol/learnt.generated.ts";
import { call } from "../../store/python.ts";
import { number } from "../../store/shapes.ts";
import { choice } from "../../store/workspace/drafts.ts";
import { roughPercent } from "../../strings/figures.ts";
import { t } from "../../strings/inside.ts";
import { useLatest } from "../../store/live.ts";
import { maskedPieces } from "../../store/masking.ts";

/** In characters. A shorter match is no sign of memorising. */
export const shortest = choice("shortest-copy", 20, number);

/** `passages` is missing until this very text has been searched for. */
export function useCopies(text: string | undefined) {
  const search = async () => ({ text, found: await call("learnt.copies", { text: text!, shortest: shortest.value }) });
  const { value, problem } = useLatest(text ? search : null, [text, shortest.value]);
  return { passages: value?.text === text ? value?.found : undefined, problem };
}

export function Marked({ text, passages, label }: { text: string; passages?: Passage[]; label: string }) {
  const length = (some: Passage[]) => some.reduce((sum, passage) => sum + passage.text.length, 0);
  const share = passages && length(passages.filter(({ source }) => source)) / length(passages);
  const shown = maskedPieces(passages?.map((passage) => passage.text) ?? [text]);
  return (
    <>
      <pre class="writing marked-text" data-testid="marked" tabIndex={0} role="group" aria-label={label}>
        {passages?.map((passage, n) => (passage.source ? <mark key={n}>{shown[n]}</mark> : shown[n])) ?? shown[0]}
      </pre>
      <small data-testid="copied">
        {share === undefined ? "\u00a0" : t(share ? "copiedShare" : "nothingCopied", { share: roughPercent(share, 0) })}
      </small>
    </>
  );
}
