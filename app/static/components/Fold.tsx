import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

/** Folded away, and not made until it is opened, so that what is inside costs nothing until then. */
export function Fold({ title, children }: { title: string; children: ComponentChildren }) {
  const [open, setOpen] = useState(false);
  return (
    <details class="advanced fold" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{title}</summary>
      {open && <div class="stack">{children}</div>}
    </details>
  );
}
