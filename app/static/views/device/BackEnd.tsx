import { useSignal } from "@preact/signals";
import { SelectField } from "../../components/Field.tsx";
import { Card, Stat } from "../../components/Page.tsx";
import type { Attempt, Device } from "../../protocol/device.generated.ts";
import type { PRESETS } from "../../protocol/settings.generated.ts";
import { isHidden } from "../../store/access.ts";
import { takeSuggestion } from "../../store/choices.ts";
import { BACK_ENDS, chooseDevice, wanted } from "../../store/device.ts";
import { attempt, report } from "../../store/notices.ts";
import { curves, keepGoing, phase, step, stop } from "../../store/run.ts";
import { formatBytes, formatNumber } from "../../strings/catalogue.ts";
import { t } from "../../strings/device.ts";
import { t as tModel } from "../../strings/model.ts";
import { translated } from "../../strings/python.ts";

const formatSpeed = (flops: number) => `${formatNumber(flops / 1e9, flops < 1e10 ? 1 : 0)} GFLOP/s`;

function verdict({ name, outcome, detail, flops }: Attempt): string {
  if (outcome === "absent" && name === "webgpu" && !isSecureContext) return t("insecure");
  if (outcome !== "chosen") return t(outcome, { detail: translated(detail), speed: formatSpeed(flops ?? 0) });
  return `${t(name === "numpy" ? "reference" : "chosen")} ${name === wanted.value ? t("asked") : ""}`;
}

function tips({ name, software, attempts }: Device): string[] {
  if (name === "webgpu" && !software) return [];
  if (name === wanted.value) return [t("tryAuto")];
  const faulty = attempts.some(({ outcome }) => ["wrong", "failed", "lost"].includes(outcome));
  return [
    software && !faulty && t("tryAcceleration"),
    !isSecureContext && t("tryHttps"),
    isSecureContext && attempts.some((each) => each.name === "webgpu" && each.outcome === "absent") && t("tryBrowser"),
    (faulty || software) && t("tryDriver"),
  ].filter((tip) => tip !== false);
}

/** A run that is going on stops, and goes on again wherever it then is. */
async function move(name: string, afresh: boolean): Promise<void> {
  const running = phase.peek() === "running";
  await stop();
  let stopListening = () => {};
  await new Promise<void>((resolve) => (stopListening = phase.subscribe((now) => now === "idle" && resolve())));
  stopListening();
  try {
    await chooseDevice(name, afresh);
  } finally {
    if (running && step.peek() < curves.peek().steps) void report(keepGoing);
  }
}

export function BackEnd({ found }: { found: Device }) {
  const moving = useSignal<string | null>(null);
  /** The list stays enabled, and so keeps the focus. What is chosen during a move is moved to next. */
  const moveTo = async (name: string, afresh = false) => {
    const busy = moving.peek() !== null;
    moving.value = name;
    if (busy) return;
    for (let reached; reached !== moving.peek();) {
      const next = (reached = moving.peek()!);
      await attempt(() => move(next, afresh));
    }
    moving.value = null;
  };
  const { preset, batch, steps } = found.suggestion;
  const advice = tips(found);
  return (
    <Card title={t("runsOn")} aside={<span role="status">{moving.value && t("working")}</span>}>
      <p>
        <strong data-testid="device">{translated(found.description)}</strong>
      </p>
      <dl class="stats device-stats">
        <Stat label={t("speed")}>{formatSpeed(found.flops)}</Stat>
        <Stat label={t("memory")}>{formatBytes(found.memory)}</Stat>
      </dl>
      <ul class="device-list">
        {found.attempts.map((each) => (
          <li key={each.name} data-testid={`verdict-${each.name}`}>
            <strong>{BACK_ENDS[each.name]}</strong>: {verdict(each)}
          </li>
        ))}
      </ul>
      {advice.length > 0 && (
        <div>
          <h3>{t("faster")}</h3>
          <ul class="device-list">
            {advice.map((tip) => (
              <li key={tip}>{tip}</li>
            ))}
          </ul>
        </div>
      )}
      <div class="row">
        <p data-testid="suggestion">
          {t("suggestion", { preset: tModel(preset as keyof typeof PRESETS), batch, steps })}
        </p>
        {!isHidden("model") && !isHidden("settings") && (
          <a class="button" href="#train" onClick={takeSuggestion}>
            {t("takeSuggestion")}
          </a>
        )}
      </div>
      <div class="row">
        <SelectField
          label={t("backEnd")}
          hint={t("backEndHint")}
          value={moving.value ?? wanted.value}
          options={Object.entries({ auto: t("auto"), ...BACK_ENDS }).map(([value, label]) => ({ value, label }))}
          onChange={moveTo}
        />
        <button aria-disabled={moving.value !== null} onClick={() => moveTo(moving.value ?? wanted.value, true)}>
          {t("again")}
        </button>
      </div>
    </Card>
  );
}
