import { CheckField } from "../../components/Field.tsx";
import { curves, phase, step, train } from "../../store/run.ts";
import { t } from "../../strings/inside.ts";
import { RunButtons } from "../train/RunButtons.tsx";
import { frozen } from "../../store/live.ts";

const Step = () => <span data-testid="run-step">{t("stepOf", { step: step.value, steps: curves.value.steps })}</span>;

/** So that the model can be watched as it learns. */
export function RunBar() {
  return (
    <div class="row run-bar">
      {curves.value.steps > 0 && <Step />}
      {phase.value !== "idle" && (
        <CheckField label={t("freeze")} value={frozen.value} onChange={(value) => (frozen.value = value)} />
      )}
      <RunButtons label={t("afresh")} start={train} />
    </div>
  );
}
