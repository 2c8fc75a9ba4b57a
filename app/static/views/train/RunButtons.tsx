import { Icon } from "../../components/Icon.tsx";
import { model } from "../../store/model.ts";
import { attempt } from "../../store/notices.ts";
import { cancel, cancellable, curves, keepGoing, phase, progress, step, stop } from "../../store/run.ts";
import { formatSeconds } from "../../strings/catalogue.ts";
import { t } from "../../strings/train.ts";

export function RunStatus() {
  const { steps } = curves.value;
  const now = progress.value;
  const resting = step.value === 0 ? "idle" : step.value < steps ? "stopped" : "finished";
  const left = phase.value === "running" && now && now.step > 1 && (now.seconds / now.step) * (steps - now.step);
  return (
    <div class="run-status">
      <progress aria-label={t("progress")} max={steps || 1} value={phase.value === "preparing" ? 0 : step.value} />
      <span role="status">{phase.value === "idle" ? t(resting, { step: step.value }) : t(phase.value)}</span>
      {phase.value === "idle" && cancellable.value && (
        <button class="quiet" onClick={() => attempt(cancel)}>
          {t("cancel")}
        </button>
      )}
      {left ? <span>{t("left", { time: formatSeconds(left) })}</span> : null}
    </div>
  );
}

interface Props {
  label: string;
  start: () => Promise<void>;
  resumable?: boolean;
}

export function RunButtons({ label, start, resumable = true }: Props) {
  const busy = phase.value !== "idle";
  return (
    <>
      {!busy && resumable && model.value && (
        <button class="large" onClick={() => attempt(keepGoing)}>
          {t("keepGoing")}
        </button>
      )}
      {/* One button, so that the keyboard's focus stays on it. A double click must not undo its first half. */}
      <button
        key="go"
        class={`large go ${busy ? "danger" : "primary"}`}
        onClick={({ detail }) => detail < 2 && attempt(busy ? stop : start)}
      >
        <Icon name={busy ? "stop" : "play"} />
        {busy ? t("stop") : label}
      </button>
    </>
  );
}
