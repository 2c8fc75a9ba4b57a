/** The page's Python. Listeners and set-up outlive a restart. */
import { signal } from "@preact/signals";
import type { Arguments, Commands, Events } from "../protocol/index.ts";
import { t as codeText } from "../strings/code-status.ts";
import { t } from "../strings/shell.ts";
import { Connection, type WorkerLost } from "../worker/connection.ts";
import { notify, Problem, report } from "./notices.ts";

export const pythonState = signal<"starting" | "ready" | "lost">("starting");
/** Whether this worker has been given edited code or a cell. From then on it may say anything at all. */
export const ranCode = signal(false);

const [events, answers] = [new EventTarget(), new EventTarget()];
const setUps: (() => Promise<unknown>)[] = [];
let connection: Connection | undefined;

export const call: Connection["call"] = async (name, given, signal) => {
  const answer = await connection!.call(name, given, signal);
  answers.dispatchEvent(new CustomEvent(name, { detail: given }));
  return answer;
};

/** For a call that hands over another model, or whose answer says what to fetch. */
export const callClean: Connection["call"] = async (...request) => {
  const refuse = () => Promise.reject(new Problem(codeText("meanwhile")));
  if (ranCode.peek()) return refuse();
  const answer = await call(...request);
  return ranCode.peek() ? refuse() : answer;
};

function listen<T>(target: EventTarget, name: string, listener: (detail: T) => void): () => void {
  const handle = (event: Event) => listener((event as CustomEvent).detail);
  target.addEventListener(name, handle);
  return () => target.removeEventListener(name, handle);
}

/** Listens to an event. The function returned stops listening. */
export const on = <Name extends keyof Events>(name: Name, listener: (data: Events[Name]) => void) =>
  listen(events, name, listener);

/** The same, for each time that a command has been carried out. */
export const onAnswer = <Name extends keyof Commands>(name: Name, listener: (given: Arguments<Name>) => void) =>
  listen(answers, name, listener);

/** Runs `setUp` for the current worker and for each later one, to give it what the page has chosen. */
export function onStart(setUp: () => Promise<unknown>): void {
  setUps.push(setUp);
  if (connection) void report(setUp);
}

/** How to start again after a crash, and whether to do so `now` or when the user asks. */
type Recovery = (error: WorkerLost) => { restart: () => Promise<void>; now: boolean };

let recovery: Recovery = () => ({ restart: startPython, now: false });

export function onCrash(plan: Recovery): void {
  recovery = plan;
}

/** Starts a fresh worker, ending any that there was and the model that it held. */
export function startPython(): Promise<void> {
  connection?.close();
  connection = new Connection();
  pythonState.value = "starting";
  ranCode.value = false;
  connection.onEvent = (name, detail) => events.dispatchEvent(new CustomEvent(name, { detail }));
  connection.onCrash = (error) => {
    const { restart, now } = recovery(error);
    if (now) return void restart();
    pythonState.value = "lost";
    const [{ message }, action] = [error, { label: t("restart"), run: restart }];
    notify({ kind: "error", text: t("crashed", { cause: message.slice(0, 120) }), detail: message, action });
  };
  for (const setUp of setUps) void report(setUp);
  return connection.ready.then(
    () => void (pythonState.value = "ready"),
    () => {},
  );
}
