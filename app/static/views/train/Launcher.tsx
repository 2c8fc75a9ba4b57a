import { SelectField } from "../../components/Field.tsx";
import { useDrop } from "../../components/FileDrop.tsx";
import { Icon } from "../../components/Icon.tsx";
import { Slot } from "../../components/Slot.tsx";
import { chooseData, datasets, source, type Source } from "../../store/data.ts";
import { attempt } from "../../store/notices.ts";
import { curves, keepGoing, phase, progress, step, stop, train } from "../../store/run.ts";
import { formatSeconds } from "../../strings/catalogue.ts";
import { t } from "../../strings/train.ts";
import { presetChoice, SettingField } from "../model/SettingField.tsx";

const pick = (wanted: Source) => attempt(() => chooseData(wanted));

function Status() {
  const { steps } = curves.value;
  const now = progress.value;
  const resting = step.value === 0 ? "idle" : step.value < steps ? "stopped" : "finished";
  const left = phase.value === "running" && now && now.step > 1 && (now.seconds / now.step) * (steps - now.step);
  return (
    <div class="run-status">
      <progress aria-label={t("progress")} max={steps || 1} value={phase.value === "preparing" ? 0 : step.value} />
      <span role="status">{phase.value === "idle" ? t(resting, { step: step.value }) : t(phase.value)}</span>
      {left ? <span>{t("left", { time: formatSeconds(left) })}</span> : null}
    </div>
  );
}

export function Launcher() {
  const busy = phase.value !== "idle";
  const [dropHandlers, over] = useDrop(pick);
  const chosen = source.value;
  const own = typeof chosen === "string" ? [] : [{ value: "", label: chosen.map(({ name }) => name).join(", ") }];
  return (
    <section class={`card launcher ${over ? "over" : ""}`} {...dropHandlers}>
      <div class="launch-row">
        <SelectField
          label={t("text")}
          value={typeof chosen === "string" ? chosen : ""}
          options={[...own, ...datasets.value.map(({ name, title }) => ({ value: name, label: title }))]}
          disabled={busy}
          onChange={pick}
        />
        <SelectField {...presetChoice()} disabled={busy} />
        <SettingField name="steps" brief disabled={busy} />
        <div class="row launch-buttons">
          <Slot name="launcher" />
          {!busy && curves.value.steps > 0 && (
            <button class="large" onClick={() => attempt(keepGoing)}>
              {t("keepGoing")}
            </button>
          )}
          {/* One button, so that the keyboard's focus stays on it. A double click must not undo its first half. */}
          <button
            key="go"
            class={`large go ${busy ? "danger" : "primary"}`}
            onClick={({ detail }) => detail < 2 && attempt(busy ? stop : train)}
          >
            <Icon name={busy ? "stop" : "play"} />
            {busy ? t("stop") : t("train")}
          </button>
        </div>
      </div>
      <Status />
    </section>
  );
}
