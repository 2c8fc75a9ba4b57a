import { currentView } from "../../../shell/views.ts";
import { code, isEdited } from "../../../store/code.ts";
import { t } from "../../../strings/code-status.ts";
import "../status.css";

export default function Edited() {
  return !isEdited(code.value) || currentView.value.id === "code" ? null : (
    <a class="edited-code" href="#code">
      {t("edited")}
    </a>
  );
}
