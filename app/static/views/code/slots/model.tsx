import { isHidden } from "../../../store/access.ts";
import { choices } from "../../../store/choices.ts";
import { desk } from "../../../store/code.ts";
import { t } from "../../../strings/code-status.ts";

export default function Invitation() {
  const { draft } = desk.value;
  if (isHidden("code")) return null;
  return (
    <p class="muted">
      {t(draft === null ? "invitation" : draft === choices.value.code ? "applied" : "unchecked")}{" "}
      <a href="#code">{t("open")}</a>
    </p>
  );
}
