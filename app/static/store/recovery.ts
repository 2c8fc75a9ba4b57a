/** Brings a model and its run back after a reload, a closed tab, a crashed worker or a lost GPU. */
import { t } from "../strings/recovery.ts";
import { DeviceLost } from "../worker/connection.ts";
import { countLoss } from "./device.ts";
import { inHand, takeUp, training } from "./hand.ts";
import { backText, openModel } from "./mine.ts";
import { model } from "./model.ts";
import { attempt, dismiss, notify, report, type Message } from "./notices.ts";
import { onCrash, pythonState, startPython } from "./python.ts";
import { isReady } from "./ready.ts";
import { curves, keepGoing, phase, step } from "./run.ts";
import { flag } from "./shapes.ts";
import { recall, remember } from "./storage.ts";
import { reloaded } from "./workspace/drafts.ts";
import { models } from "./workspace/records.ts";

/** Python is started again by itself this often within the time, and after that only when the user asks. */
const [MOST_RESTARTS, RESTART_WINDOW_MS] = [4, 300_000];
const restarts: number[] = [];

/**
 * A browser that ends a tab for its memory may load it again at once, and the page would then do the same again. So
 * a mark is stored while the page acts unasked. Any orderly leaving takes it away, and a crash leaves it there.
 */
const mark = (acting: boolean) => remember("sessionStorage", "restoring.1", acting || null);
const crashed = recall<boolean>("sessionStorage", "restoring.1", flag);
mark(false);
addEventListener("pagehide", () => mark(false));

async function restore(id: string, goOn: boolean, cause = ""): Promise<void> {
  mark(true);
  let going: Promise<unknown> = Promise.resolve();
  try {
    await takeUp(id, true);
    notify({ kind: cause ? "warning" : "success", text: `${cause} ${backText()}`.trim() });
    if (goOn && step.peek() < curves.peek().steps) going = report(keepGoing);
  } finally {
    void going.then(() => mark(false));
  }
}

/** Ends the worker wherever it is, and brings the model in hand back from its last save. */
export async function stopPython(cause: string): Promise<void> {
  const id = model.peek() && inHand.peek();
  await startPython();
  if (id) await restore(id, false, cause);
  else notify({ kind: "warning", text: cause });
}

function offer(id: string, kind: Message["kind"], text: string): void {
  const message = { kind, text, action: { label: t("bringBack"), run: () => void attempt(() => openModel(id)) } };
  notify(message);
  model.subscribe((info) => info && dismiss(message));
}

/** After a reload the tab's own model comes back, and this gives true. A new visit may be offered the last one. */
export async function recoverOnOpening(offering: boolean): Promise<boolean> {
  await models.ready;
  const [id, goOn] = [inHand.peek(), training.peek() === inHand.peek()];
  const name = isReady(id) ? id : models.find(id)?.name;
  if (phase.peek() !== "idle") return false; // Train was pressed at once
  if (id && name !== undefined && reloaded && !crashed) {
    await restore(id, goOn);
    return true;
  }
  inHand.value = training.value = null;
  if (id && name !== undefined && crashed) {
    offer(id, "warning", t("endedTab", { name }));
    return true;
  }
  const last = models.find(id) ?? models.entries.peek()[0];
  if (last && offering) offer(last.id, "success", t("offer", { name: last.name, step: last.step }));
  return false;
}

onCrash((error) => {
  const id = model.peek() && inHand.peek();
  const goOn = phase.peek() === "running" && training.peek() === id;
  const cause = t(error instanceof DeviceLost ? "deviceLost" : "workerLost");
  if (error instanceof DeviceLost) countLoss();
  const recent = restarts.filter((time) => Date.now() - time < RESTART_WINDOW_MS).length;
  const now = pythonState.peek() === "ready" && recent < MOST_RESTARTS;
  if (now) restarts.push(Date.now());
  const restart = async () => {
    await startPython();
    if (id) await report(() => restore(id, goOn && now, cause));
    else if (now) notify({ kind: "warning", text: cause, detail: error.message });
  };
  return { restart, now };
});
