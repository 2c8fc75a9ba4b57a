import { useRef } from "preact/hooks";
import { Icon } from "../../components/Icon.tsx";
import { goalOf, keepGoingTo } from "../../store/continuing.ts";
import { modelName } from "../../store/hand.ts";
import { throwAway } from "../../store/mine.ts";
import { model } from "../../store/model.ts";
import { attempt } from "../../store/notices.ts";
import { blownUp, cancellable, curves, phase, progress, step, stop } from "../../store/run.ts";
import { formatSeconds } from "../../strings/catalogue.ts";
import { t } from "../../strings/train.ts";

/** `typed` is the number of steps on screen, if there is one. */
export function RunStatus({ typed }: { typed: unknown }) {
  const { steps } = curves.value;
  const [now, idle, goal] = [progress.value, phase.value === "idle", goalOf(typed)];
  const resting = step.value === 0 ? "idle" : blownUp.value ? "blownUp" : step.value < steps ? "stopped" : "finished";
  const left = phase.value === "running" && now && now.step > 1 && (now.seconds / now.step) * (steps - now.step);
  const discard = ({ currentTarget }: Event) => {
    (currentTarget as HTMLElement).closest("section")?.querySelector<HTMLElement>(".go")?.focus();
    void attempt(throwAway);
  };
  return (
    <div class="run-status">
      <progress aria-label={t("progress")} max={steps || 1} value={phase.value === "preparing" ? 0 : step.value} />
      <span role="status" class={idle ? resting : undefined}>
        {phase.value === "idle" ? t(resting, { step: step.value }) : t(phase.value)}
      </span>
      {idle && cancellable.value && (
        <button class="quiet" onClick={discard}>
          {t("cancel")}
        </button>
      )}
      {idle && model.value && goal !== null && (
        <span data-testid="goal">{t("goal", { name: modelName.value, goal })}</span>
      )}
      {left ? <span>{t("left", { time: formatSeconds(left) })}</span> : null}
    </div>
  );
}

/** On a phone, or under the reward's editor, the chart is below the fold, and it is what there is to watch. */
function revealChart(): void {
  const hidden = matchMedia("(max-width: 50rem)").matches ? ".loss-card" : ".reward-card";
  requestAnimationFrame(() => document.querySelector(hidden)?.scrollIntoView({ block: "nearest" }));
}

interface Props {
  label: string;
  start: () => Promise<void>;
  resumable?: boolean;
  typed?: unknown;
}

export function RunButtons({ label, start, resumable = true, typed }: Props) {
  const go = useRef<HTMLButtonElement>(null);
  const busy = phase.value !== "idle";
  const begin = (command: () => Promise<void>) => {
    go.current!.focus();
    const stopWatching = phase.subscribe((now) => now === "running" && revealChart());
    void attempt(command).then(stopWatching);
  };
  return (
    <>
      {!busy && resumable && model.value && (
        <button class="large" onClick={() => begin(() => keepGoingTo(goalOf(typed)))}>
          {t("keepGoing")}
        </button>
      )}
      {/* One button, so that the keyboard's focus stays on it. A double click must not undo its first half. */}
      <button
        key="go"
        ref={go}
        class={`large go ${busy ? "danger" : "primary"}`}
        onClick={({ detail }) => detail < 2 && (busy ? attempt(stop) : begin(start))}
      >
        <Icon name={busy ? "stop" : "play"} />
        {busy ? t("stop") : label}
      </button>
    </>
  );
}
