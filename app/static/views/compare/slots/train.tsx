import { progress } from "../../../store/run.ts";
import { formatSeconds } from "../../../strings/catalogue.ts";
import { t } from "../../../strings/run-notes.ts";
import "../compare.css";
import { energyOf, watts } from "../energy.ts";
import { Share } from "../Share.tsx";

const LAMP_WATTS = 5;

function Energy() {
  const seconds = progress.value?.seconds;
  if (!seconds) return null;
  const time = formatSeconds((seconds * watts.value) / LAMP_WATTS);
  return (
    <p class="muted">
      <span data-testid="energy">
        {t("used", { energy: energyOf(seconds), watts: watts.value, lamp: LAMP_WATTS, time })}
      </span>{" "}
      <a href="#compare">{t("toCompare")}</a>
    </p>
  );
}

export default function RunNotes() {
  return (
    <section class="card">
      <Energy />
      <Share />
    </section>
  );
}
