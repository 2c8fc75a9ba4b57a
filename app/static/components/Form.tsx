import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { attempt } from "../store/notices.ts";

interface Props {
  /** The words on its button. */
  action: string;
  onSubmit: () => Promise<unknown>;
  ready?: boolean;
  quiet?: boolean;
  children?: ComponentChildren;
}

/** Fields and the button that sends them. It is sent once at a time, and a failure becomes a notice. */
export function Form({ action, onSubmit, ready = true, quiet, children }: Props) {
  const [busy, setBusy] = useState(false);
  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    if (busy) return;
    setBusy(true);
    await attempt(onSubmit);
    setBusy(false);
  }
  return (
    <form class="stack" autocomplete="off" aria-busy={busy} onSubmit={submit}>
      {children}
      <div class="row">
        <button class={quiet ? "" : "primary"} disabled={!ready}>
          {action}
        </button>
        {busy && <progress class="brief" aria-label={action} />}
      </div>
    </form>
  );
}
