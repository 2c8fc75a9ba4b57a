import type { Message } from "../store/notices.ts";
import { t } from "../strings/shell.ts";
import { Icon } from "./Icon.tsx";

export function Notice({ kind, text, detail, action, onDismiss }: Message & { onDismiss?: () => void }) {
  const act = () => {
    onDismiss?.();
    action?.run?.();
  };
  return (
    <div class={`notice ${kind}`} role={kind === "error" ? "alert" : "status"}>
      <div>
        <p>
          {text} {action?.href && <a href={action.href}>{action.label}</a>}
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
