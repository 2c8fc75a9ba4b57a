import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { t } from "../strings/shell.ts";

interface Props {
  help: string;
  /** What to look up in the glossary, if not the words themselves. */
  entry?: string;
  children: ComponentChildren;
}

/** A word that explains itself when it is pressed, and leads on to the glossary. */
export function Term({ help, children, entry = String(children) }: Props) {
  const [open, setOpen] = useState(false);
  return (
    <span
      class="term"
      onFocusOut={({ currentTarget, relatedTarget }) => currentTarget.contains(relatedTarget as Node) || setOpen(false)}
      onKeyDown={({ key, currentTarget }) => {
        if (key !== "Escape") return;
        currentTarget.querySelector("button")!.focus();
        setOpen(false);
      }}
    >
      <button
        type="button"
        aria-expanded={open}
        onClick={({ currentTarget }) => {
          currentTarget.focus(); // Safari does not, and then would never blur
          setOpen(!open);
        }}
      >
        {children}
      </button>
      <span aria-live="polite">
        {open && (
          // A press inside must not take the focus, or this would close before the link was clicked.
          <span class="term-help" onMouseDown={(event) => event.preventDefault()}>
            {help} <a href={`#learn/glossary/${encodeURIComponent(entry)}`}>{t("glossary")}</a>
          </span>
        )}
      </span>
    </span>
  );
}
