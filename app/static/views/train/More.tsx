import { Fold } from "../../components/Fold.tsx";
import { Lazy } from "../../components/Lazy.tsx";
import { isHidden } from "../../store/access.ts";
import { model } from "../../store/model.ts";
import { t } from "../../strings/run.ts";

const measures = () => import("./Measures.tsx");
const nextRun = () => import("./NextRun.tsx");

export function MeasuresFold() {
  if (!model.value?.settings) return null;
  return (
    <Fold title={t("measures")}>
      <Lazy load={measures} />
    </Fold>
  );
}

export function More() {
  if (isHidden("settings") && !model.value?.settings) return null;
  return (
    <section class="card more">
      <MeasuresFold />
      {!isHidden("settings") && (
        <Fold title={t("settings")}>
          <Lazy load={nextRun} />
        </Fold>
      )}
    </section>
  );
}
