import { currentView } from "../../../shell/views.ts";
import { desk } from "../../../store/code.ts";
import { t } from "../../../strings/code-status.ts";
import "../status.css";

export default function Edited() {
  return desk.value.draft === null || currentView.value.id === "code" ? null : (
    <a class="edited-code" href="#code">
      {t("edited")}
    </a>
  );
}
