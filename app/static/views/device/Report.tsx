import { useSignal } from "@preact/signals";
import { useRef } from "preact/hooks";
import { Card } from "../../components/Page.tsx";
import { Table } from "../../components/Table.tsx";
import type { Device } from "../../protocol/device.generated.ts";
import { offline } from "../../store/offline.ts";
import { t } from "../../strings/device.ts";
import { kernels, profile } from "./Measurements.tsx";

const REPORTED_KERNELS = 12;

/** The names are not translated, since they are for whoever reads the bug report. */
function facts(found: Device): [string, string][] {
  const page = {
    secure_origin: isSecureContext,
    cores: navigator.hardwareConcurrency,
    wake_lock: "wakeLock" in navigator,
    offline_copy: offline.value,
  };
  return Object.entries({ ...found.facts, ...page }).map(([name, value]) => [name.replaceAll("_", " "), `${value}`]);
}

function reportText(found: Device): string {
  const timed = profile.value ? [profile.value.step, ...profile.value.kernels.slice(0, REPORTED_KERNELS)] : [];
  const milliseconds = (seconds: number | null) => (seconds === null ? "" : `${(seconds * 1e3).toFixed(3)} ms`);
  return [
    "ChalkLM device report",
    navigator.userAgent,
    `${found.description}: ${(found.flops / 1e9).toFixed(1)} GFLOP/s, ${Math.round(found.memory / 1e6)} MB`,
    ...found.attempts.map((each) => `${each.description || each.name}: ${each.outcome} ${each.detail}`),
    ...facts(found).map((fact) => fact.join(": ")),
    ...kernels.value.map(
      ({ name, passed, error, seconds, problem }) =>
        `${name}: ${passed ? "right" : "WRONG"} ${problem || error?.toExponential(1)} ${milliseconds(seconds)}`,
    ),
    ...timed.map(({ name, calls, seconds }) => `${name} ×${calls}: ${milliseconds(seconds)}`),
  ].join("\n");
}

export function Facts({ found }: { found: Device }) {
  return (
    <Card title={t("facts")}>
      <Table label={t("facts")} head={[t("fact"), t("value")]} rows={facts(found)} />
    </Card>
  );
}

export function Report({ found }: { found: Device }) {
  const box = useRef<HTMLTextAreaElement>(null);
  const copied = useSignal(false);
  const copy = () => {
    box.current?.select();
    copied.value = document.execCommand("copy"); // navigator.clipboard needs a secure origin
  };
  return (
    <Card title={t("report")}>
      <p class="muted">{t("reportHint")}</p>
      <textarea ref={box} class="device-report" readOnly aria-label={t("report")} value={reportText(found)} />
      <div class="row">
        <button onClick={copy}>{t("copy")}</button>
        <span role="status">{copied.value && t("copied")}</span>
      </div>
    </Card>
  );
}
