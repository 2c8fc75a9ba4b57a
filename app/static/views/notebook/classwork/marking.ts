/** Runs each copy that was handed in, and then the teacher's checks, in a worker of its own. The checks stay here. */
import { signal } from "@preact/signals";
import type { Shown } from "../../../protocol/notebook.generated.ts";
import type { File as StoredFile } from "../../../store/api.generated.ts";
import { fileOf } from "../../../store/api.ts";
import { device, deviceReady } from "../../../store/device.ts";
import { explain, Problem } from "../../../store/notices.ts";
import { having, listOf, orNull, recordOf, text } from "../../../store/shapes.ts";
import { writing } from "../../../store/workspace/drafts.ts";
import type { Content } from "../../../store/workspace/notebooks.ts";
import { t } from "../../../strings/classwork.ts";
import { Connection } from "../../../worker/connection.ts";
import { api } from "../../teach/teacher.ts";
import { Folder } from "../folder.ts";
import { parsed, readNotebook, type Failure } from "../formats.ts";

const GRACE_MS = 5000; // for an interrupted cell to end
const LONGEST_CAUSE = 200;

/** One without a name prepares for those after it, and earns no mark. */
interface Check {
  name: string | null;
  source: string;
}

export interface Result {
  name: string;
  /** Null if it passed. */
  failure: string | null;
}

/** By the hand-in's id. */
export const marks = writing<Record<string, Result[]>>(
  "marks",
  {},
  recordOf(listOf(having({ name: text, failure: orNull(text) }))),
);
export const job = signal<{ name: string; done: number; stop(): void } | null>(null);

const sourcesOf = ({ cells }: Content) => cells.filter(({ type }) => type === "code").map(({ source }) => source);

/** Each function whose name begins with test_ is a check, and so is any other cell that asserts something. */
function checksIn(content: Content): Check[] {
  return sourcesOf(content).flatMap((source, place): Check[] => {
    const tests = [...source.matchAll(/^def (test_\w+)\(/gm)].map(([, name]) => ({ name, source: `${name}()` }));
    const name = /^#\s*(.+)/.exec(source)?.[1] ?? t("check", { number: place + 1 });
    return [
      { name: !tests.length && /^[^#\n]*(\bassert|_assert|\braise\b)/m.test(source) ? name : null, source },
      ...tests,
    ];
  });
}

/** Gives why the cell failed, or null. */
async function runIn(worker: Connection, source: string, seconds: number): Promise<string | null> {
  let [cause, late] = ["", false];
  worker.onEvent = (event, data) => {
    if (event !== "notebook.Shown" || (data as Shown | null)?.kind !== "error") return;
    const { name, message } = parsed<Failure>((data as Shown).text);
    cause = [name, message].filter(Boolean).join(": ");
  };
  const interrupt = () => ((late = true), worker.call("notebook.interrupt", {}).catch(() => {}));
  const timers = [
    setTimeout(interrupt, 1000 * seconds),
    setTimeout(() => worker.close(t("stuck")), 1000 * seconds + GRACE_MS),
  ];
  const { failed } = await worker.call("notebook.run", { source }).finally(() => timers.forEach(clearTimeout));
  return failed ? (late ? t("tooSlow") : cause) : null;
}

/** A cell of the copy may fail: only the checks count. */
async function markOne(worker: Connection, { id, name }: StoredFile, checks: Check[], seconds: number) {
  const results: Result[] = [];
  const named = checks.filter(({ name }) => name !== null);
  const file = await api.download(fileOf("notebooks", id), name);
  const { name: backend = "auto", known = {} } = device.peek() ?? {};
  await worker.call("device.open", { name: backend, machine: { known, lost: [], memory: null }, or_best: true });
  await worker.call("notebook.run", { source: "" }); // if Python cannot be fetched, that is no fault of the copy's
  try {
    const sources = sourcesOf(await readNotebook(file));
    const all = [...sources.map((source) => ({ name: null, source })), ...checks];
    await new Folder(worker.call.bind(worker)).fillFor(all.map(({ source }) => source).join("\n"));
    for (const { name, source } of all) {
      const failure = await runIn(worker, source, seconds);
      if (name !== null) results.push({ name, failure: failure?.slice(0, LONGEST_CAUSE) ?? null });
    }
  } catch (error) {
    const failure = (explain(error)?.text ?? (error as Error).message).slice(0, LONGEST_CAUSE);
    results.push(...named.slice(results.length).map(({ name }) => ({ name: name!, failure })));
  }
  return results;
}

export async function markAll(copies: StoredFile[], file: File, seconds: number): Promise<void> {
  const checks = checksIn(await readNotebook(file));
  if (checks.every(({ name }) => name === null)) throw new Problem(t("noChecks", { name: file.name }));
  await deviceReady();
  let stopped = false;
  for (const [place, copy] of copies.entries()) {
    const worker = new Connection();
    const stop = () => ((stopped = true), worker.close());
    job.value = { name: copy.nickname ?? copy.name, done: place / copies.length, stop };
    try {
      const results = await markOne(worker, copy, checks, seconds);
      if (stopped) return;
      marks.value = { ...marks.peek(), [copy.id]: results };
    } finally {
      worker.close();
      job.value = null;
    }
  }
}
