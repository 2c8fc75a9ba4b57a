/** Saves the model in hand whenever it has changed, and every few seconds of a run. */
import { t } from "../strings/recovery.ts";
import { conversations } from "./conversations.ts";
import { contentOf, readOptions, source } from "./data.ts";
import { newId, troubleOf } from "./database.ts";
import { downloadCheckpoint, model } from "./model.ts";
import { attempt, dismiss, notify, report, type Message } from "./notices.ts";
import { call, callClean, on, pythonState, ranCode, startPython } from "./python.ts";
import { phase } from "./run.ts";
import { VERSION, writeSave, type Save, type Text } from "./saves.ts";
import { remember } from "./storage.ts";

/** Between saves in a run: the least, unless saving would then take over a tenth of the time. */
const [LEAST_MS, MOST_MS] = [6_000, 20_000];
const writer = newId();

/** The newest copy of the model in hand. It outlives the worker, even where nothing can be stored. */
export let latest: Save | null = null;
let stored: Save | null = null;
let warning: Message | null = null;
let due = 0;
let queue: Promise<unknown> = Promise.resolve();
let waiting = false;
let paused = false;
let begun = false; // whether the user has begun a run since a model last got a save of its own

function point(save: Save | null): void {
  stored = save;
  remember("sessionStorage", "save.1", save?.entry.id ?? null);
}

function warn(text: string | null): void {
  if (text === (warning?.text ?? null)) return;
  if (warning) dismiss(warning);
  const action = { label: t("download"), run: () => void attempt(downloadCheckpoint) };
  warning = text ? { kind: "warning", text, action } : null;
  if (warning) notify(warning);
}

/** Null if its files cannot be read. */
async function currentText(): Promise<Text | null> {
  const [chosen, options, written] = [source.peek(), readOptions.peek(), conversations.peek()];
  const files = typeof chosen === "string" ? chosen : await contentOf(chosen).catch(() => null);
  return files === null ? null : { source: files, options, conversations: written };
}

async function saveNow(): Promise<void> {
  waiting = false;
  if (paused || !model.peek() || pythonState.peek() !== "ready") return;
  const [began, running] = [performance.now(), phase.peek() === "running"];
  due = began + LEAST_MS;
  const { fresh, new_run, content, ...said } = await call("autosave.take", {});
  const [name, step] = [String(said.name), Number(said.step)]; // later visits list these, whatever code has run
  // Edited code could call every snapshot fresh, and so crowd the other saves out.
  if (fresh && (begun || !ranCode.peek())) [latest, stored, begun] = [null, null, false];
  if (!(content instanceof Uint8Array)) {
    point(null);
    return warn(t("tooLarge"));
  }
  // Another text may be chosen meanwhile, but a run still needs the one that it began on.
  const text = (!new_run && latest?.text) || (await currentText());
  const [time, bytes, edited] = [Date.now(), content.length, Boolean(model.peek()?.code)];
  const entry = { version: VERSION, id: "", writer, time, name, step, bytes, running, edited };
  latest = { entry, checkpoint: content, text };
  try {
    point(await writeSave(latest, stored));
    warn(null);
  } catch (error) {
    point(stored);
    warn(t(troubleOf(error)));
  }
  due = began + Math.min(Math.max(10 * (performance.now() - began), LEAST_MS), MOST_MS);
}

/** Saves after any save that is under way. */
export function autosave(): Promise<unknown> {
  if (!waiting) queue = queue.then(() => report(saveNow));
  waiting = true;
  return queue;
}

/** Leaves the last save as it is, whatever the worker says from now on. */
export function setAside(): void {
  [latest, begun] = [null, false];
  point(null);
}

/** Puts a save's model in hand. Later saves replace it if it is `own` or this page wrote it, and no other. */
export async function takeUp(save: Save, own: boolean): Promise<void> {
  await queue;
  paused = true;
  try {
    const request = { name: save.entry.name, content: save.checkpoint };
    if (!(await (own ? call : callClean)("autosave.restore", request))) {
      // Its code was written or agreed to in this browser, so it runs unasked, but not where another model has been.
      if (!own) await startPython();
      ranCode.value = true;
      await call("autosave.restore", { ...request, run_code: true });
    }
    if (save !== latest) point(own || save.entry.writer === writer ? save : null);
    latest = save;
  } finally {
    paused = false;
  }
}

// A run's own reports set the pace, since a hidden tab's timers are slowed.
on("train.Report", () => {
  if (performance.now() >= due) queueMicrotask(autosave);
});
phase.subscribe((now) => {
  if (now === "preparing") [due, begun] = [0, true];
  if (now === "idle") void autosave();
});
model.subscribe((info) => {
  if (info && !paused && phase.peek() === "idle") void autosave();
  if (!info && !paused && pythonState.peek() === "ready") point(null);
});
document.addEventListener("visibilitychange", () => document.hidden && phase.peek() === "running" && autosave());
addEventListener("beforeunload", (event) => {
  if (warning && latest) event.preventDefault();
});
