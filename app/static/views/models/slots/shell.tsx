/** Shows a model's download above any view. */
import { opening } from "../../../store/opening.ts";
import { formatBytes } from "../../../strings/catalogue.ts";
import { t } from "../../../strings/opening.ts";
import "../models.css";

export default function Progress() {
  if (!opening.value) return null;
  const { name, received, done, cancel } = opening.value;
  const words = t(received === null ? "reading" : "downloading", { name });
  return (
    <section class="card opening">
      <div class="row">
        <p>
          <span role="status">{words}</span> <span class="muted">{received ? formatBytes(received) : ""}</span>
        </p>
        <button onClick={cancel}>{t("cancel")}</button>
      </div>
      <progress key={done === undefined} aria-label={words} value={done} />
    </section>
  );
}
