import type { Message } from "../store/notices.ts";
import { translated } from "../strings/python.ts";
import { t } from "../strings/shell.ts";
import { Icon } from "./Icon.tsx";

export function Notice({ kind, text, detail, action, standing, onDismiss }: Message & { onDismiss?: () => void }) {
  const act = () => {
    if (!standing) onDismiss?.();
    action?.run?.();
  };
  return (
    <div class={`notice ${kind}`} role={kind === "error" ? "alert" : "status"}>
      <div>
        <p>
          {translated(text)} {action?.href && <a href={action.href}>{action.label}</a>}
        </p>
        {detail && (
          <details>
            <summary>{t("details")}</summary>
            <pre tabIndex={0}>{detail}</pre>
          </details>
        )}
      </div>
      {action?.run && <button onClick={act}>{action.label}</button>}
      {onDismiss && (
        <button class="quiet icon-only" aria-label={t("dismiss")} onClick={onDismiss}>
          <Icon name="close" />
        </button>
      )}
    </div>
  );
}
