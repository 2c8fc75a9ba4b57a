/** Brings a model and its run back after a reload, a closed tab, a crashed worker or a lost GPU. */
import { t } from "../strings/recovery.ts";
import { DeviceLost } from "../worker/connection.ts";
import { autosave, latest, takeUp } from "./autosave.ts";
import { replaceDraft } from "./code.ts";
import { conversations } from "./conversations.ts";
import { chooseData, readOptions, source } from "./data.ts";
import { countLoss } from "./device.ts";
import { model } from "./model.ts";
import { attempt, dismiss, notify, report, type Message } from "./notices.ts";
import { onCrash, pythonState, startPython } from "./python.ts";
import { curves, keepGoing, phase, step } from "./run.ts";
import { listSaves, readSave, type Save, type Text } from "./saves.ts";
import { text as isText } from "./shapes.ts";
import { recall, remember } from "./storage.ts";
import { openCleanly } from "./trust.ts";

/** Python is started again by itself this often within the time, and after that only when the user asks. */
const [MOST_RESTARTS, RESTART_WINDOW_MS] = [4, 300_000];
const OFFER_MS = 7 * 24 * 3600e3;
const restarts: number[] = [];

async function bringText({ source: saved, options, conversations: written }: Text): Promise<void> {
  if (written && !conversations.peek()) conversations.value = written;
  if (saved === source.peek() && JSON.stringify(options) === JSON.stringify(readOptions.peek())) return;
  const files = typeof saved === "string" ? saved : saved.map(({ name, content }) => new File([content], name));
  await chooseData(files, options);
}

async function restore(save: Save, { own = true, goOn = save.entry.running, cause = "" }): Promise<void> {
  await takeUp(save, own);
  if (!own) replaceDraft(model.peek()?.code ?? null);
  const text = `${cause} ${t("restored", { name: save.entry.name, step: step.peek() })}`.trim();
  notify({ kind: cause ? "warning" : "success", text });
  if (!own) void autosave();
  if (save.text) await bringText(save.text);
  if (goOn && step.peek() < curves.peek().steps) void report(keepGoing);
}

/** Another page's save is opened as a copy, so that a tab which is still working on that model is not disturbed. */
export async function openSave(id: string): Promise<void> {
  const save = await readSave(id);
  await openCleanly(() => restore(save, { own: false }));
}

/** Ends the worker wherever it is, and brings the model in hand back from its last save. */
export async function stopPython(cause: string): Promise<void> {
  const save = model.peek() && latest;
  await startPython();
  if (save) await restore(save, { goOn: false, cause });
  else notify({ kind: "warning", text: cause });
}

const reloadedSave = recall<string>("sessionStorage", "save.1", isText);

/** After a reload the tab's own model comes back, and this gives true. Any other visit is offered the newest. */
export async function recoverOnOpening(offer: boolean): Promise<boolean> {
  const [visit] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  const save = visit?.type === "reload" && reloadedSave ? await report(() => readSave(reloadedSave)) : null;
  remember("sessionStorage", "save.1", save?.entry.id ?? null);
  if (save) {
    await restore(save, {});
    return true;
  }
  // Storage that cannot be read holds nothing to offer. The first autosave will report it.
  const [newest] = offer ? await listSaves().catch(() => []) : [];
  if (newest && Date.now() - newest.time < OFFER_MS) {
    const message: Message = {
      kind: "success",
      text: t("offer", { name: newest.name, step: newest.step }),
      action: { label: t("bringBack"), run: () => void attempt(() => openSave(newest.id)) },
    };
    notify(message);
    model.subscribe((info) => info && dismiss(message));
  }
  return false;
}

onCrash((error) => {
  const save = model.peek() && latest;
  const goOn = phase.peek() === "running" && !!save?.entry.running;
  const cause = t(error instanceof DeviceLost ? "deviceLost" : "workerLost");
  if (error instanceof DeviceLost) countLoss();
  const recent = restarts.filter((time) => Date.now() - time < RESTART_WINDOW_MS).length;
  const now = pythonState.peek() === "ready" && recent < MOST_RESTARTS;
  if (now) restarts.push(Date.now());
  const restart = async () => {
    await startPython();
    if (save) await report(() => restore(save, { goOn: goOn && now, cause }));
    else if (now) notify({ kind: "warning", text: cause, detail: error.message });
  };
  return { restart, now };
});
