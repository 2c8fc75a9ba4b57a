import type { ComponentChildren } from "preact";
import { t } from "../strings/shell.ts";

/** Fields that a newcomer need not see. */
export function Advanced({ title, children }: { title?: string; children: ComponentChildren }) {
  return (
    <details class="advanced">
      <summary>{title ?? t("advanced")}</summary>
      <div class="fields">{children}</div>
    </details>
  );
}
