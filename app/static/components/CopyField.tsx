import { useRef, useState } from "preact/hooks";
import { t } from "../strings/run-notes.ts";
import { Field } from "./Field.tsx";

/** A link and the button that copies it. It is shown as well, since a page served over plain HTTP has no clipboard. */
export function CopyField(props: { label: string; hint: string; action: string; address: string }) {
  const { label, hint, action, address } = props;
  const box = useRef<HTMLInputElement>(null);
  const [outcome, setOutcome] = useState<{ address: string; said: "copied" | "copyByHand" }>();
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(address);
      setOutcome({ address, said: "copied" });
    } catch {
      box.current!.focus();
      setOutcome({ address, said: "copyByHand" });
    }
  };
  return (
    <Field label={label} hint={hint}>
      {(control) => (
        <div class="row copy">
          <input
            {...control}
            ref={box}
            readOnly
            value={address}
            onFocus={({ currentTarget }) => currentTarget.select()}
          />
          <button onClick={copy}>{action}</button>
          <span role="status">{outcome?.address === address && t(outcome.said)}</span>
        </div>
      )}
    </Field>
  );
}
