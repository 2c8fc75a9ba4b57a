import { isHidden } from "../../../store/access.ts";
import { choices } from "../../../store/choices.ts";
import { code, isEdited, sameCode } from "../../../store/code.ts";
import { t } from "../../../strings/code-status.ts";

export default function Invitation() {
  if (isHidden("code")) return null;
  return (
    <p class="muted">
      {t(!isEdited(code.value) ? "invitation" : sameCode(code.value, choices.value) ? "applied" : "unchecked")}{" "}
      <a href="#code">{t("open")}</a>
    </p>
  );
}
