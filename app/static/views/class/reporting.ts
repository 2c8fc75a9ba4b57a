/** Tells the class's board how this pupil's run is going. Each answer carries the lesson. */
import { signal } from "@preact/signals";
import { thinned } from "../../components/Chart.tsx";
import type { Me, Membership, ReportOutput as Report } from "../../store/api.generated.ts";
import { draft } from "../../store/choices.ts";
import { code, isEdited } from "../../store/code.ts";
import { summary } from "../../store/data.ts";
import { device } from "../../store/device.ts";
import { notices, type Message } from "../../store/notices.ts";
import { on, pythonState } from "../../store/python.ts";
import { curves, loss, phase, samples, step } from "../../store/run.ts";
import { Refusal } from "../../store/server.ts";
import { api, follow, token } from "./member.ts";
import { classmate, ownModel } from "./owning.ts";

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

const NO_RUN = {
  ...{ step: 0, steps: 0, loss: null, validation_loss: null },
  ...{ curve: [], validation_curve: [], sample: "", edited: false },
};
let ownRun: Pick<Report, keyof typeof NO_RUN> = NO_RUN;

/** A look at a classmate's model leaves the pupil's own run on the board. */
function runNow(): typeof ownRun {
  const own = ownModel.peek();
  if (!own) return classmate.peek() === undefined ? NO_RUN : ownRun;
  const { losses, validation, steps } = curves.peek();
  const { x, y } = thinned(losses, MOST_POINTS);
  return (ownRun = {
    step: losses.length,
    steps,
    loss: rounded(loss.peek()),
    validation_loss: rounded(validation.at(-1)?.[1]),
    curve: points(x.map((at, n) => [at, y[n]])),
    validation_curve: points(validation),
    sample: cut(samples.peek().at(-1)?.text ?? "", 500),
    edited: isEdited(own),
  });
}

/** A message may stay on screen, but it counts only until the pupil changes something or a run takes a step. */
const overcome = new WeakSet<Message>();
for (const news of [draft, code, summary, step])
  news.subscribe(() => notices.peek().forEach((each) => overcome.add(each)));

let changed = { to: "", at: 0 };

function reportNow(): Report {
  const problem = notices.peek().findLast((each) => each.kind === "error" && !overcome.has(each))?.text ?? "";
  const [state, run] = [stateNow(problem !== ""), runNow()];
  if (changed.to !== `${state} ${run.step}`) changed = { to: `${state} ${run.step}`, at: performance.now() };
  return {
    state,
    backend: cut(device.peek()?.name ?? "", 40),
    ...run,
    problem: cut(problem, 300),
    waiting: Math.round((performance.now() - changed.at) / 1000),
  };
}

// Of a pupil's tabs, the one that trains reports, or else the one in sight. The others only ask for the lesson.
const tabs = new BroadcastChannel("chalklm-reports");
const rank = () => (phase.peek() !== "idle" ? 2 : document.hidden ? 0 : 1);
let rival = { rank: 0, until: 0 };
tabs.onmessage = ({ data }) => (rival = { rank: data, until: performance.now() + 2 * RESTING_MS });

async function exchange({ revision, lesson: { guide } }: Membership): Promise<Membership | null> {
  if (rival.rank > rank() && performance.now() < rival.until) return (await api.send<Me>("GET", "me")).membership;
  tabs.postMessage(rank());
  const answer = await api.send<Membership>("POST", `me/report?revision=${revision}`, (sent.value = reportNow()));
  return answer.revision === revision ? { ...answer, lesson: { ...answer.lesson, guide } } : answer;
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

for (const news of [token, phase, pythonState, notices]) news.subscribe(() => (due = 0));
setInterval(reportIfDue, TRAINING_MS / 4);
on("train.Report", reportIfDue); // a hidden tab's timers are slowed
