import { desk } from "../../../store/code.ts";
import { t } from "../../../strings/code-status.ts";

export default function Edited() {
  return desk.value.draft === null ? null : (
    <a class="chip" href="#code">
      {t("edited")}
    </a>
  );
}
