import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

/** A word that explains itself when it is pressed. */
export function Term({ help, children }: { help: string; children: ComponentChildren }) {
  const [open, setOpen] = useState(false);
  return (
    <span class="term">
      <button
        type="button"
        aria-expanded={open}
        onClick={({ currentTarget }) => {
          currentTarget.focus(); // Safari does not, and then would never blur
          setOpen(!open);
        }}
        onBlur={() => setOpen(false)}
        onKeyDown={({ key }) => key === "Escape" && setOpen(false)}
      >
        {children}
      </button>
      <span aria-live="polite">{open && <span class="term-help">{help}</span>}</span>
    </span>
  );
}
