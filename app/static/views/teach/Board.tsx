/** Every pupil's run at a glance. All the curves share one scale, so that they can be compared from across the room. */
import { useMemo, useState } from "preact/hooks";
import { CheckField } from "../../components/Field.tsx";
import { Notice } from "../../components/Notice.tsx";
import type { Run, Seat } from "../../store/api.generated.ts";
import { BACK_ENDS } from "../../store/device.ts";
import { masked } from "../../store/masking.ts";
import { usePolled } from "../../store/polling.ts";
import { formatNumber } from "../../strings/catalogue.ts";
import { t } from "../../strings/teach.ts";
import { arrivals, local } from "./local.ts";
import { Projected } from "./Projected.tsx";
import type { Room } from "./register.ts";

const MANY = 60; // pupils; more are asked after less often

type Scale = [low: number, high: number];

/** The run that is under way, or else the one that was handed in. */
const runOf = ({ report, handed_in }: Seat): (Omit<Run, "id"> & { steps?: number }) | null => handed_in ?? report;

/** From the lowest loss to a usual first one. A run that has blown up leaves the picture and does not flatten the rest. */
function scaleOf(seats: Seat[]): Scale {
  const curves = seats.map(runOf).flatMap((run) => (run?.curve.length ? [run.curve.map(([, loss]) => loss)] : []));
  const firsts = curves.map(([first]) => first).sort((a, b) => a - b);
  const low = Math.max(Math.min(...curves.map((losses) => Math.min(...losses))), 0);
  return [low, Math.max(firsts[Math.floor(0.9 * firsts.length)] ?? 0, low + 0.1)];
}

function Curves({ run, scale: [low, high] }: { run: ReturnType<typeof runOf>; scale: Scale }) {
  const steps = Math.max(run?.steps ?? 0, run?.step ?? 0, 1);
  const height = (loss: number) => Math.min(Math.max((high - loss) / (high - low), -1), 2);
  const line = (curve: number[][] = []) =>
    curve.map(([step, loss]) => `${Math.round((1000 * step) / steps)},${Math.round(1000 * height(loss))}`).join(" ");
  return (
    <svg viewBox="0 -50 1000 1100" preserveAspectRatio="none" aria-hidden="true">
      <polyline class="series-1" points={line(run?.curve)} />
      <polyline class="series-2" points={line(run?.validation_curve)} />
    </svg>
  );
}

function doing({ report, stuck, hand_ins }: Seat): string {
  if (stuck) return t(stuck);
  if (report?.state === "starting") return t("starting");
  if (!report?.step) return t(hand_ins ? "handedIn" : "ready");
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
  const { report, stuck, hand_ins, sheets } = seat;
  const [nickname, run, sheet] = [masked(seat.nickname), runOf(seat), sheets.at(-1)];
  const words = reveal && masked(report?.problem || run?.sample || "");
  const backend = report?.backend || run?.backend || "";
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
        <Curves {...{ run, scale }} />
        <p>
          <Loss kind="loss" value={run?.loss} />
          <Loss kind="validation" value={run?.validation_loss} />
        </p>
      </div>
      <p class="seat-state">
        <span>{doing(seat)}</span>
        <span>
          {report?.edited && <abbr title={t("edited")}>✎ </abbr>}
          {Object.hasOwn(BACK_ENDS, backend) && BACK_ENDS[backend]}
        </span>
      </p>
      {sheet && (
        <p class="seat-state seat-sheet" title={masked(sheet.title)}>
          <progress aria-label={masked(sheet.title)} value={sheet.done} max={sheet.steps} />
          <span>{t("stepsDone", { done: sheet.done, steps: sheet.steps })}</span>
        </p>
      )}
      {words && <pre>{words}</pre>}
    </li>
  );
}

export function Board({ register, group }: Room) {
  const [reveal, setReveal] = useState(false);
  const [onlyStuck, setOnlyStuck] = useState(false);
  const ask = () => register.seats(group.id, reveal);
  const many = group.pupils > MANY;
  const { answer: seats, problem } = usePolled(ask, many ? 2500 : 1000, [reveal, many, arrivals.value]);
  const stuck = seats?.filter(({ stuck }) => stuck) ?? [];
  const tiles = useMemo(() => {
    const scale = scaleOf(seats ?? []);
    return (onlyStuck ? stuck : seats)?.map((seat) => <Tile key={seat.pupil_id} {...{ seat, scale, reveal }} />);
  }, [seats, onlyStuck, reveal]);
  const tools = (
    <>
      <p>
        <strong>
          {t(register === local ? "pupilCount" : "summary", {
            count: seats?.length ?? group.pupils,
            stuck: stuck.length,
          })}
        </strong>{" "}
        <span class="key series-1">{t("loss")}</span> <span class="key series-2">{t("validation")}</span>{" "}
        <span class="muted">✓ {t("handedIn")}</span>
      </p>
      {register !== local && <CheckField label={t("onlyStuck")} value={onlyStuck} onChange={setOnlyStuck} />}
      <CheckField label={t("reveal")} value={reveal} onChange={setReveal} />
    </>
  );
  return (
    <Projected tools={tools}>
      {problem && <Notice kind="warning" text={t("stale")} />}
      {seats?.length === 0 && <p class="card empty">{t(register === local ? "noHandIns" : "nobody")}</p>}
      <ul class="seats" aria-label={t("pupils")}>
        {tiles}
      </ul>
    </Projected>
  );
}
