import { signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { Card } from "../../components/Page.tsx";
import { Table } from "../../components/Table.tsx";
import type { KernelResult } from "../../protocol/device.generated.ts";
import type { Profile } from "../../protocol/device.generated.ts";
import { choices } from "../../store/choices.ts";
import { dataReady } from "../../store/data.ts";
import { device } from "../../store/device.ts";
import { attempt } from "../../store/notices.ts";
import { call, on } from "../../store/python.ts";
import { phase } from "../../store/run.ts";
import { formatNumber } from "../../strings/catalogue.ts";
import { t } from "../../strings/device.ts";
import { translated } from "../../strings/python.ts";

export const kernels = signal<KernelResult[]>([]);
export const profile = signal<Profile | null>(null);
const measuring = signal<string | null>(null);

on("device.Checked", ({ result }) => (kernels.value = [...kernels.value, result]));
device.subscribe(() => ([kernels.value, profile.value] = [[], null]));

const milliseconds = (seconds: number | null) => (seconds === null ? "" : formatNumber(seconds * 1e3, 3));

interface Measurement {
  name: "kernels" | "profile";
  button: string;
  measure: () => Promise<unknown>;
  children: ComponentChildren;
}

/** One at a time, and never beside a run, which would spoil the timings. */
function Measured({ name, button, measure, children }: Measurement) {
  const busy = phase.value !== "idle";
  const start = () => {
    measuring.value = name;
    void attempt(measure).finally(() => (measuring.value = null));
  };
  return (
    <Card title={t(name)}>
      <p class="muted">{t(`${name}Hint`)}</p>
      <div class="row">
        <button disabled={busy || measuring.value !== null} onClick={start}>
          {button}
        </button>
        <span role="status">{measuring.value === name ? t("working") : busy && t("stopFirst")}</span>
      </div>
      {children}
    </Card>
  );
}

export function Kernels() {
  const check = () => {
    kernels.value = [];
    return call("device.check", {});
  };
  const rows = kernels.value.map(({ name, passed, problem, error, seconds }) => [
    translated(name),
    passed ? t("passed") : <strong>{translated(problem) || t("notPassed")}</strong>,
    error?.toExponential(1),
    milliseconds(seconds),
  ]);
  return (
    <Measured name="kernels" button={t("check")} measure={check}>
      {rows.length > 0 && (
        <Table label={t("kernels")} head={[t("kernel"), t("result"), t("difference"), "ms"]} rows={rows} />
      )}
    </Measured>
  );
}

export function StepProfile() {
  const measure = async () => {
    await dataReady();
    const { config, settings } = await call("model.plan", { choices: choices.value });
    profile.value = await call("device.profile", { config, settings });
  };
  const found = profile.value;
  const rows = (found ? [{ ...found.step, name: t("wholeStep") }, ...found.kernels] : []).map((row) => [
    translated(row.name),
    row.calls ? formatNumber(row.calls) : "",
    milliseconds(row.seconds),
    ...[row.flops, row.bytes].map((total) => (row.seconds && total ? formatNumber(total / row.seconds / 1e9, 2) : "")),
  ]);
  return (
    <Measured name="profile" button={t("timeStep")} measure={measure}>
      {found && <Table label={t("profile")} head={[t("kernel"), t("calls"), "ms", "GFLOP/s", "GB/s"]} rows={rows} />}
      {found?.problem && <p>{translated(found.problem)}</p>}
    </Measured>
  );
}
