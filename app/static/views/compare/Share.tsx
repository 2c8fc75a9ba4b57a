import { useRef, useState } from "preact/hooks";
import { Field } from "../../components/Field.tsx";
import { choices } from "../../store/choices.ts";
import { desk } from "../../store/code.ts";
import { source } from "../../store/data.ts";
import { linkTo } from "../../store/link.ts";
import { t } from "../../strings/run-notes.ts";

/** The link is shown as well, since a page served over plain HTTP to a class has no clipboard. */
export function Share() {
  const box = useRef<HTMLInputElement>(null);
  const [outcome, setOutcome] = useState<{ address: string; said: "copied" | "copyByHand" }>();
  const dataset = typeof source.value === "string" ? source.value : null;
  const address = linkTo(dataset, choices.value);
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(address);
      setOutcome({ address, said: "copied" });
    } catch {
      box.current!.focus();
      setOutcome({ address, said: "copyByHand" });
    }
  };
  const hints = [t(dataset === null ? "linkOwnFiles" : "linkHint"), desk.value.draft === null ? "" : t("linkNoCode")];
  return (
    <Field label={t("link")} hint={hints.join(" ")}>
      {(control) => (
        <div class="row share">
          <input
            {...control}
            ref={box}
            readOnly
            value={address}
            onFocus={({ currentTarget }) => currentTarget.select()}
          />
          <button onClick={copy}>{t("copy")}</button>
          <span role="status">{outcome?.address === address && t(outcome.said)}</span>
        </div>
      )}
    </Field>
  );
}
