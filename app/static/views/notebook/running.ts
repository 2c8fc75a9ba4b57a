/** Runs cells in the page's Python, one after another, and gathers what they show. */
import { signal } from "@preact/signals";
import type { Shown } from "../../protocol/notebook.generated.ts";
import { deviceReady } from "../../store/device.ts";
import { save } from "../../store/hand.ts";
import { clearAway, explain, Problem } from "../../store/notices.ts";
import { call, on, onStart, ranCode } from "../../store/python.ts";
import { stopPython } from "../../store/recovery.ts";
import { phase } from "../../store/run.ts";
import { OUTPUT_KINDS, type Output } from "../../store/workspace/notebooks.ts";
import { t } from "../../strings/notebook.ts";
import { book, cells, change, changeCell, inTurn, queue } from "./book.ts";
import { Folder } from "./folder.ts";
import { parsed, withoutCodes } from "./formats.ts";

/** Of one cell. Past these, the middle is left out. */
const [LONGEST_TEXT, MOST_OUTPUTS] = [200_000, 300];
const PATIENCE_MS = 3000;

/** Whether an interruption has gone unanswered, so that only a restart will end the cell. */
export const deaf = signal(false);
/** Whether Python has started again since a cell was last run. */
export const forgot = signal(false);

let folder = new Folder(call);
/** The cell that Python has been given, and whether the user has interrupted it. */
let [running, interrupted]: [string | null, boolean] = [null, false];
let used = false;

onStart(async () => {
  [folder, forgot.value] = [new Folder(call), used];
});

/** A carriage return begins its line again, as in a terminal. */
function continued(before: string, more: string): string {
  const cut = before.lastIndexOf("\n") + 1;
  const lines = (before.slice(cut) + withoutCodes(more)).split(/\r?\n/);
  const whole =
    before.slice(0, cut) + lines.map((line) => line.slice(line.lastIndexOf("\r", line.length - 2) + 1)).join("\n");
  return whole.length > LONGEST_TEXT
    ? `${whole.slice(0, LONGEST_TEXT / 2)}\n…\n${whole.slice(-LONGEST_TEXT / 4)}`
    : whole;
}

function withShown(outputs: Output[], { kind, text }: Shown): Output[] {
  const last = outputs.at(-1);
  if (kind === "clear") return [];
  if (kind === "bar") {
    const bar = (json: string) => parsed<{ key: number; words: string | null }>(json);
    const place = outputs.findIndex((output) => output.kind === "bar" && bar(output.text).key === bar(text).key);
    const now = bar(text).words === null ? [] : [{ kind, text }];
    if (place >= 0 || !now.length) return place < 0 ? outputs : outputs.toSpliced(place, 1, ...now);
  } else if (kind === "stdout" || kind === "stderr" || kind === "result") {
    if (kind !== "result" && last?.kind === kind) return outputs.with(-1, { kind, text: continued(last.text, text) });
    text = continued("", text);
  }
  const all = [...outputs, { kind, text }];
  return all.length > MOST_OUTPUTS ? all.toSpliced(MOST_OUTPUTS / 2, 2, { kind: "stderr", text: "…" }) : all;
}

function show(id: string | null, shown: Shown): void {
  const cell = cells.peek().find((each) => each.id === id);
  if (cell) changeCell(cell.id, { outputs: withShown(cell.outputs, shown) }, true);
}

on("notebook.Shown", ({ kind, text }) => {
  if (kind === "clear" || OUTPUT_KINDS.includes(kind)) show(running, { kind, text: String(text) });
});

/** A copy that is made in a clash between tabs has another id, and the same cells. */
let lastRun = { key: "", cells: new Set<string>() };

function keyOfNames(): string {
  const ids = cells.peek().map(({ id }) => id);
  const key = ids.some((id) => lastRun.cells.has(id)) ? lastRun.key : book.peek()!.id;
  lastRun = { key, cells: new Set(ids) };
  return key;
}

/** Gives whether the next may run. */
async function runOne(id: string): Promise<boolean> {
  const cell = cells.peek().find((each) => each.id === id);
  if (cell?.type !== "code" || !cell.source.trim()) return true;
  try {
    await deviceReady();
    const mine = folder;
    await mine.fillFor(cell.source);
    if (interrupted) return false;
    [running, used, ranCode.value, forgot.value] = [id, true, true, false];
    const { count, failed, written } = await call("notebook.run", { source: cell.source, notebook: keyOfNames() });
    await mine.keepWritten(written);
    changeCell(id, { count: Number(count) });
    return !failed;
  } catch (error) {
    const message = explain(error)?.text ?? t("ended");
    show(id, { kind: "error", text: JSON.stringify({ name: "", message, trace: "", line: null }) });
    return false;
  } finally {
    [running, deaf.value] = [null, false];
  }
}

/** A cell that fails takes those after it off the queue. */
export async function runCells(ids: string[]): Promise<void> {
  const idle = !queue.peek().length;
  const fresh = cells
    .peek()
    .filter(({ id, type }) => type === "code" && ids.includes(id) && !queue.peek().includes(id));
  if (!fresh.length) return;
  clearAway("success", "warning"); // they would lie over Interrupt
  const cleared = cells.peek().map((cell) => (fresh.includes(cell) ? { ...cell, outputs: [], count: null } : cell));
  change({ cells: cleared, foreign: false });
  queue.value = [...queue.peek(), ...fresh.map(({ id }) => id)];
  if (!idle) return;
  while (queue.peek().length) {
    interrupted = false;
    queue.value = (await runOne(queue.peek()[0])) ? queue.peek().slice(1) : [];
  }
}

/** After any file that is being opened. */
export const runAll = () => inTurn(async () => void runCells(cells.peek().map(({ id }) => id)));

export function interrupt(): void {
  const cell = running;
  [interrupted, queue.value] = [true, queue.peek().slice(0, 1)];
  if (!cell) return;
  void call("notebook.interrupt", {}).catch(() => {});
  setTimeout(() => (deaf.value ||= interrupted && running === cell), PATIENCE_MS);
}

/** The model in hand comes back. */
export async function restart(): Promise<void> {
  if (!running && phase.peek() !== "idle") throw new Problem(t("stopTraining"));
  interrupted = true;
  if (!running) await save();
  await stopPython(t("restarted"));
}
