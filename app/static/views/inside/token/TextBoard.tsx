import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { TextField } from "../../../components/Field.tsx";
import { call } from "../../../store/python.ts";
import { t } from "../../../strings/inside-token.ts";
import { useLatest } from "../../../store/live.ts";
import { Pending } from "../Pending.tsx";
import { LeftOut, TokenText } from "../Tokens.tsx";
import { begin, branches, given, place, returnTo, tokens, typed } from "./text.ts";

/** A line of the training text, cut short so that there is something to guess. */
async function suggestion(): Promise<string> {
  const lines = (await call("learnt.passage", { characters: 30, seed: 3 })).split("\n");
  const longest = [...lines.reduce((best, line) => (line.length > best.length ? line : best))];
  return longest.slice(0, -2).join("").trimEnd() || "Once upon a";
}

let begunWith: string | undefined;

/** `seen` is how many tokens the model's window holds. */
export function TextBoard({ seen, children }: { seen?: number; children: ComponentChildren }) {
  const encoded = useLatest(async () => {
    const text = typed.value ?? (await suggestion());
    return { text, ...(await call("inside.encode", { text })) };
  }, [typed.value]);
  useEffect(() => {
    const { value } = encoded;
    if (value && (value.text !== begunWith || !tokens.value.length)) begin(value.tokens);
    begunWith = value?.text ?? begunWith;
  }, [encoded]);
  const kind = (n: number) =>
    `${n >= given.value ? "drawn" : ""} ${n > place.value || (seen && n <= place.value - seen) ? "unseen" : ""}`;
  return (
    <section class="card board text-board">
      <TextField
        label={t("prompt")}
        // The suggestion would arrive in the middle of what is being typed.
        disabled={typed.value === null && !encoded.value && !encoded.problem}
        value={typed.value ?? encoded.value?.text ?? ""}
        onChange={(text) => (typed.value = text)}
      />
      <div class="field">
        <span>{t("tokensHint")}</span>
        {tokens.value.length > 0 && (
          <TokenText
            class="tiles"
            label={t("tokens")}
            tokens={tokens.value.map(({ label }, n) => ({ label, class: kind(n) }))}
            chosen={place.value}
            onChoose={(n) => (place.value = n)}
          />
        )}
      </div>
      {children}
      {encoded.problem ? <Pending of={encoded} /> : <LeftOut unknown={encoded.value?.unknown} />}
      {branches.value.length > 0 && (
        <div class="row branches" role="group" aria-label={t("branches")}>
          <small>{t("branches")}</small>
          {branches.value.map((branch, n) => (
            <button key={n} onClick={() => returnTo(branch)}>
              …{[...branch.tokens.flatMap(({ label }) => [...label])].slice(-22).join("")}
            </button>
          ))}
        </div>
      )}
    </section>
  );
}
