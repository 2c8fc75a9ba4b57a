import { Notice } from "../../components/Notice.tsx";
import { useAnswer } from "../../store/asking.ts";
import { change, choices, draft, plan, planProblem } from "../../store/choices.ts";
import { summary } from "../../store/data.ts";
import { device } from "../../store/device.ts";
import { call } from "../../store/python.ts";
import { phase } from "../../store/run.ts";
import { formatBytes } from "../../strings/catalogue.ts";
import { t } from "../../strings/run.ts";
import { RecipeField } from "../model/SettingField.tsx";
import { RunFields } from "./RunFields.tsx";

/** Tracing a step would hold up a run, so this waits for it to end. */
function Estimate() {
  const ready = phase.value === "idle" && summary.value && !planProblem.value;
  const ask = () => call("model.estimate", { choices: choices.value });
  const { answer, problem } = useAnswer(ready ? ask : null, [choices.value, summary.value, device.value]);
  const refusal = planProblem.value ?? problem;
  if (refusal) return <Notice kind="warning" text={refusal} />;
  if (!answer) return ready ? <p class="muted">{t("estimating")}</p> : null;
  if (!answer.layout) return <p class="muted">{t("noEstimate")}</p>;
  const { half, micro_batches: parts, recompute } = answer.layout;
  const [memory, limit] = [answer.memory, answer.limit].map(formatBytes);
  return (
    <p data-testid="estimate" aria-live="polite">
      {t("estimate", { memory, limit, parts, precision: t(half ? "mixed" : "f32") })} {recompute && t("recomputes")}
    </p>
  );
}

export default function NextRun() {
  return (
    <>
      <div class="fields">
        <RecipeField />
        <RunFields
          changes={draft.value.changes}
          usual={{ ...plan.value?.config, ...plan.value?.settings }}
          change={change}
        />
      </div>
      <Estimate />
    </>
  );
}
