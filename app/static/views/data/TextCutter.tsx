import { computed } from "@preact/signals";
import { Fragment } from "preact";
import { useState } from "preact/hooks";
import { Field, SliderField } from "../../components/Field.tsx";
import type { MergeStep } from "../../protocol/tokens.generated.ts";
import { summary } from "../../store/data.ts";
import { call } from "../../store/python.ts";
import { orNull, text as isText } from "../../store/shapes.ts";
import { writing } from "../../store/workspace/drafts.ts";
import { t } from "../../strings/data.ts";
import { TokenChip } from "./TokenChip.tsx";
import { useTokenAnswer } from "./tokenised.ts";

const LONGEST_TEXT = 5000;
const typed = writing<string | null>("text-to-cut", null, orNull(isText)); // null shows the start of the data
const tried = computed(
  () => typed.value ?? [...(summary.value?.first_documents[0]?.[0]?.text ?? "")].slice(0, 160).join(""),
);

/** Apart from the tokens, so that it keeps the focus while they are made again. */
export function TextToCut() {
  return (
    <Field label={t("tryText")}>
      {(control) => (
        <textarea
          {...control}
          rows={3}
          dir="auto"
          maxLength={LONGEST_TEXT}
          value={tried.value}
          onInput={({ currentTarget }) => (typed.value = currentTarget.value)}
        />
      )}
    </Field>
  );
}

function MergeStepper(props: { at: number; most: number; step?: MergeStep | null; onChange: (at: number) => void }) {
  const { at, most, step, onChange } = props;
  return (
    <div class="stepper">
      <SliderField label={t("merges")} hint={t("mergesHint")} min={0} max={most} value={at} onChange={onChange} />
      <div class="row">
        <button class="icon-only" aria-label={t("mergeBack")} onClick={() => onChange(Math.max(at - 1, 0))}>
          −
        </button>
        <button class="icon-only" aria-label={t("mergeOn")} onClick={() => onChange(Math.min(at + 1, most))}>
          +
        </button>
        <p role="status" data-testid="merge">
          {step ? (
            <>
              <TokenChip token={step.left} /> + <TokenChip token={step.right} place={1} /> ={" "}
              <TokenChip token={step.merged} place={2} marked /> <small>{t("seen", { count: step.seen })}</small>
            </>
          ) : (
            step === null && t("noMerge")
          )}
        </p>
      </div>
    </div>
  );
}

/** That text as coloured tokens. With `merges` above 0, at any stage of BPE's learning. */
export function TextCutter({ merges: most }: { merges: number }) {
  const [merges, setMerges] = useState(most);
  const [numbered, setNumbered] = useState(false);
  const text = tried.value;
  const cut = useTokenAnswer(
    (tokeniser, abort) => call("tokens.cut", { ...tokeniser, text, merges }, abort),
    [text, merges],
  );
  return (
    <>
      {most > 0 && <MergeStepper at={merges} most={most} step={cut?.last_merge} onChange={setMerges} />}
      <div class="tokens" data-testid="tokens" dir="auto" tabIndex={0} role="group" aria-label={t("tokens")}>
        {cut?.tokens.map((token, place) => (
          <Fragment key={place}>
            <TokenChip
              {...{ token, place, numbered }}
              marked={!!cut.last_merge && token.id === cut.last_merge.merged.id}
            />
            {token.label.endsWith("\n") && <br />}
          </Fragment>
        ))}
      </div>
      <div class="card-head">
        <small role="status">{cut && t("cutCount", { characters: cut.characters, tokens: cut.tokens.length })}</small>
        <label class="row">
          <input type="checkbox" checked={numbered} onChange={() => setNumbered(!numbered)} />
          {t("showIds")}
        </label>
      </div>
    </>
  );
}
