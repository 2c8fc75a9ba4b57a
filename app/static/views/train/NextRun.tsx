import { Notice } from "../../components/Notice.tsx";
import { useAnswer } from "../../store/asking.ts";
import { change, choices, plan } from "../../store/choices.ts";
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
  const ready = phase.value === "idle" && summary.value;
  const ask = () => call("control.estimate", { choices: choices.value });
  const { answer, problem } = useAnswer(ready ? ask : null, [choices.value, summary.value, device.value]);
  if (problem) return <Notice kind="warning" text={problem} />;
  if (!answer) return ready ? <p class="muted">{t("estimating")}</p> : null;
  const { half, parts, recompute } = answer.layout;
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
          changes={choices.value.changes}
          usual={{ ...plan.value?.config, ...plan.value?.settings }}
          change={change}
        />
      </div>
      <Estimate />
    </>
  );
}
