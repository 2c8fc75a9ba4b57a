/** Tells the class's board how this pupil's run is going. Each answer carries the lesson. */
import { signal } from "@preact/signals";
import { thinned } from "../../components/Chart.tsx";
import type { Me, Membership, ReportOutput as Report } from "../../store/api.generated.ts";
import { device } from "../../store/device.ts";
import { model } from "../../store/model.ts";
import { notices } from "../../store/notices.ts";
import { on, pythonState } from "../../store/python.ts";
import { curves, phase, progress, samples } from "../../store/run.ts";
import { Refusal } from "../../store/server.ts";
import { api, follow, token } from "./member.ts";

const [TRAINING_MS, RESTING_MS] = [1000, 5000];
const MOST_POINTS = 60;

/** The last report, exactly as it was sent. */
export const sent = signal<Report | null>(null);
export const connected = signal(true);

const cut = (text: string, most: number) =>
  [...text.slice(0, 2 * most).replace(/\p{Cs}/gu, "")].slice(0, most).join("");
const rounded = (loss?: number | null) => (Number.isFinite(loss) ? Number(loss!.toFixed(4)) : null);

function points(pairs: [number, number | null][]): [number, number][] {
  const finite = pairs.flatMap<[number, number]>(([at, loss]) =>
    rounded(loss) === null ? [] : [[at, rounded(loss)!]],
  );
  const stride = Math.ceil(finite.length / MOST_POINTS);
  return finite.filter((_, n) => (finite.length - 1 - n) % stride === 0);
}

function stateNow(failed: boolean): Report["state"] {
  if (phase.peek() === "running" || phase.peek() === "stopping") return "training";
  if (phase.peek() === "preparing" || pythonState.peek() === "starting") return "starting";
  return failed || pythonState.peek() === "lost" ? "failed" : "idle";
}

let changed = { to: "", at: 0 };

function reportNow(): Report {
  const { losses, validation, steps } = curves.peek();
  const problem = notices.peek().findLast(({ kind }) => kind === "error")?.text ?? "";
  const [state, step, { x, y }] = [stateNow(problem !== ""), losses.length, thinned(losses, MOST_POINTS)];
  if (changed.to !== `${state} ${step}`) changed = { to: `${state} ${step}`, at: performance.now() };
  return {
    state,
    backend: cut(device.peek()?.name ?? "", 40),
    step,
    steps,
    loss: rounded(progress.peek()?.loss ?? y.at(-1)),
    validation_loss: rounded(validation.at(-1)?.[1]),
    curve: points(x.map((at, n) => [at, y[n]])),
    validation_curve: points(validation),
    sample: cut(samples.peek().at(-1)?.text ?? "", 500),
    problem: cut(problem, 300),
    edited: Boolean(model.peek()?.code),
    waiting: Math.round((performance.now() - changed.at) / 1000),
  };
}

// Of a pupil's tabs, the one that trains reports, or else the one in sight. The others only ask for the lesson.
const tabs = new BroadcastChannel("chalklm-reports");
const rank = () => (phase.peek() !== "idle" ? 2 : document.hidden ? 0 : 1);
let rival = { rank: 0, until: 0 };
tabs.onmessage = ({ data }) => (rival = { rank: data, until: performance.now() + 2 * RESTING_MS });

async function exchange(): Promise<Membership | null> {
  if (rival.rank > rank() && performance.now() < rival.until) return (await api.send<Me>("GET", "me")).membership;
  tabs.postMessage(rank());
  return api.send<Membership>("POST", "me/report", (sent.value = reportNow()));
}

let [due, busy] = [0, false];

async function reportIfDue(): Promise<void> {
  if (busy || !token.peek() || performance.now() < due) return;
  [busy, due] = [true, performance.now() + (phase.peek() === "idle" ? RESTING_MS : TRAINING_MS)];
  connected.value = await follow(exchange).then(
    () => true,
    (error) => error instanceof Refusal && !error.passing,
  );
  busy = false;
}

for (const news of [token, phase, pythonState]) news.subscribe(() => (due = 0));
setInterval(reportIfDue, TRAINING_MS / 4);
on("train.Report", reportIfDue); // a hidden tab's timers are slowed
