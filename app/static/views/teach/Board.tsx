/** Every pupil's run at a glance. All the curves share one scale, so that they can be compared from across the room. */
import { useMemo, useState } from "preact/hooks";
import { CheckField } from "../../components/Field.tsx";
import { Notice } from "../../components/Notice.tsx";
import type { ReportOutput as Report, Seat } from "../../store/api.generated.ts";
import { BACK_ENDS } from "../../store/device.ts";
import { usePolled } from "../../store/polling.ts";
import { formatNumber } from "../../strings/catalogue.ts";
import { t } from "../../strings/teach.ts";
import { Projected } from "./Projected.tsx";
import { api, type Room } from "./teacher.ts";

const MANY = 60; // pupils; more are asked after less often

type Scale = [low: number, high: number];

/** From the lowest loss to a usual first one. A run that has blown up leaves the picture and does not flatten the rest. */
function scaleOf(seats: Seat[]): Scale {
  const curves = seats.flatMap(({ report }) => (report?.curve.length ? [report.curve.map(([, loss]) => loss)] : []));
  const firsts = curves.map(([first]) => first).sort((a, b) => a - b);
  const low = Math.max(Math.min(...curves.map((losses) => Math.min(...losses))), 0);
  return [low, Math.max(firsts[Math.floor(0.9 * firsts.length)] ?? 0, low + 0.1)];
}

function Curves({ report, scale: [low, high] }: { report: Report | null; scale: Scale }) {
  const steps = Math.max(report?.steps ?? 0, report?.step ?? 0, 1);
  const height = (loss: number) => Math.min(Math.max((high - loss) / (high - low), -1), 2);
  const line = (curve: number[][] = []) =>
    curve.map(([step, loss]) => `${Math.round((1000 * step) / steps)},${Math.round(1000 * height(loss))}`).join(" ");
  return (
    <svg viewBox="0 -50 1000 1100" preserveAspectRatio="none" aria-hidden="true">
      <polyline class="series-1" points={line(report?.curve)} />
      <polyline class="series-2" points={line(report?.validation_curve)} />
    </svg>
  );
}

function doing({ report, stuck }: Seat): string {
  if (stuck) return t(stuck);
  if (report?.state === "starting") return t("starting");
  if (!report?.step) return t("ready");
  if (report.state !== "training") return t(report.step < report.steps ? "stopped" : "finished");
  return t("share", { share: Math.floor((100 * report.step) / Math.max(report.steps, 1)) });
}

function Loss({ kind, value }: { kind: "loss" | "validation"; value?: number | null }) {
  if (typeof value !== "number") return null;
  return (
    <span class={kind === "loss" ? "series-1" : "series-2"}>
      <span class="visually-hidden">{t(kind)} </span>
      {value < 100 ? formatNumber(value, 2) : ">99"}
    </span>
  );
}

function Tile({ seat, scale, reveal }: { seat: Seat; scale: Scale; reveal: boolean }) {
  const { nickname, report, stuck, hand_ins } = seat;
  const words = reveal && (report?.problem || report?.sample);
  return (
    <li class={`seat ${stuck ? "seat-stuck" : ""}`}>
      <p>
        <bdi title={nickname}>{nickname}</bdi>
        {hand_ins > 0 && (
          <span role="img" aria-label={t("handedIn")}>
            ✓
          </span>
        )}
      </p>
      <div class="seat-run">
        <Curves {...{ report, scale }} />
        <p>
          <Loss kind="loss" value={report?.loss} />
          <Loss kind="validation" value={report?.validation_loss} />
        </p>
      </div>
      <p class="seat-state">
        <span>{doing(seat)}</span>
        <span>
          {report?.edited && <abbr title={t("edited")}>✎ </abbr>}
          {Object.hasOwn(BACK_ENDS, report?.backend ?? "") && BACK_ENDS[report!.backend]}
        </span>
      </p>
      {words && <pre>{words}</pre>}
    </li>
  );
}

export function Board({ group }: Room) {
  const [reveal, setReveal] = useState(false);
  const [onlyStuck, setOnlyStuck] = useState(false);
  const ask = () => api.send<Seat[]>("GET", `classes/${group.id}/board?reveal=${reveal}`);
  const many = group.pupils > MANY;
  const { answer: seats, problem } = usePolled(ask, many ? 2500 : 1000, [reveal, many]);
  const stuck = seats?.filter(({ stuck }) => stuck) ?? [];
  const tiles = useMemo(() => {
    const scale = scaleOf(seats ?? []);
    return (onlyStuck ? stuck : seats)?.map((seat) => <Tile key={seat.pupil_id} {...{ seat, scale, reveal }} />);
  }, [seats, onlyStuck, reveal]);
  const tools = (
    <>
      <p>
        <strong>{t("summary", { count: seats?.length ?? group.pupils, stuck: stuck.length })}</strong>{" "}
        <span class="key series-1">{t("loss")}</span> <span class="key series-2">{t("validation")}</span>{" "}
        <span class="muted">✓ {t("handedIn")}</span>
      </p>
      <CheckField label={t("onlyStuck")} value={onlyStuck} onChange={setOnlyStuck} />
      <CheckField label={t("reveal")} value={reveal} onChange={setReveal} />
    </>
  );
  return (
    <Projected tools={tools}>
      {problem && <Notice kind="warning" text={t("stale")} />}
      {seats?.length === 0 && <p class="card empty">{t("nobody")}</p>}
      <ul class="seats" aria-label={t("pupils")}>
        {tiles}
      </ul>
    </Projected>
  );
}
