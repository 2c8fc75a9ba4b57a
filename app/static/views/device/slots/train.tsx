import { device } from "../../../store/device.ts";
import { t } from "../../../strings/recovery.ts";

/** Tells a pupil on a slow back end that it is not the model's fault. */
export default function SlowDevice() {
  const found = device.value;
  if (!found || (found.name === "webgpu" && !found.software)) return null;
  return (
    <p class="muted">
      {t(found.software ? "onProcessor" : "onWebGL")} <a href="#device">{t("more")}</a>
    </p>
  );
}
