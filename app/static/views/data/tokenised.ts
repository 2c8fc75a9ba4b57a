/** The chosen tokeniser, and what it makes of the text. */
import { computed, effect, signal } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";
import type { Arguments } from "../../protocol/index.ts";
import type { TokenSummary } from "../../protocol/tokens.generated.ts";
import { choices } from "../../store/choices.ts";
import { summary } from "../../store/data.ts";
import { explain, report } from "../../store/notices.ts";
import { call } from "../../store/python.ts";

const kind = computed(() => choices.value.tokeniser);
const size = computed(() => choices.value.vocabulary);
const recipe = computed(() => choices.value.recipe);

type Asked = Arguments<"tokens.summary">;

/** Null until the text has been cut into tokens with the current choices. */
export const tokenised = signal<(TokenSummary & { asked: Asked }) | null>(null);
/** Why it was not: a sentence, or "" if the user cancelled. */
export const notTokenised = signal<string | null>(null);

effect(() => {
  const asked = { kind: kind.value, size: size.value, recipe: recipe.value };
  tokenised.value = null;
  if (!summary.value) return;
  notTokenised.value = null;
  const abort = new AbortController();
  call("tokens.summary", asked, abort.signal).then(
    (made) => abort.signal.aborted || (tokenised.value = { ...made, asked }),
    (error) => abort.signal.aborted || (notTokenised.value = explain(error)?.text ?? ""),
  );
  return () => abort.abort();
});

/** After a cancel. All that is worked out from the text is asked for again. */
export function tokeniseAgain(): void {
  summary.value = summary.value && { ...summary.value };
}

/** Python's latest answer about the tokens, asked for again when they or `inputs` change. */
export function useTokenAnswer<T>(
  ask: (tokeniser: Asked, signal: AbortSignal) => Promise<T>,
  inputs: unknown[],
): T | undefined {
  const [answer, setAnswer] = useState<T>();
  const ready = tokenised.value;
  useEffect(() => {
    if (!ready) return setAnswer(undefined);
    const abort = new AbortController();
    void report(() => ask(ready.asked, abort.signal)).then((made) => abort.signal.aborted || setAnswer(made));
    return () => abort.abort();
  }, [ready, ...inputs]);
  return answer;
}
