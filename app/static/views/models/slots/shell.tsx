/** Shows a model's download above any view. */
import { opening } from "../../../store/opening.ts";
import { formatBytes } from "../../../strings/catalogue.ts";
import { t } from "../../../strings/opening.ts";
import "../models.css";

export default function Progress() {
  if (!opening.value) return null;
  const { name, received, total, done, fit, cancel } = opening.value;
  const words = t(received === null ? "reading" : "downloading", { name });
  const amount =
    received &&
    (total ? t("of", { received: formatBytes(received), total: formatBytes(total) }) : formatBytes(received));
  return (
    <section class="card opening">
      <div class="row">
        <p>
          <span role="status">{words}</span> <span class="muted">{amount || ""}</span>
        </p>
        <button onClick={cancel}>{t("cancel")}</button>
      </div>
      <progress key={done === undefined} aria-label={words} value={done} />
      {fit && <small>{t("fits", { memory: formatBytes(fit.memory), room: formatBytes(fit.room) })}</small>}
    </section>
  );
}
