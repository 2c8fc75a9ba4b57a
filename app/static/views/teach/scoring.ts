/**
 * Scores hand-ins on a text that never leaves this browser. None of it touches the page's own worker: stock models
 * share one that runs no other code, and each edited model gets its own, once the teacher has agreed.
 */
import { signal } from "@preact/signals";
import type { Scoring } from "../../protocol/scoring.generated.ts";
import type { File as StoredFile } from "../../store/api.generated.ts";
import { MAX_BYTES } from "../../store/data.ts";
import { device, deviceReady } from "../../store/device.ts";
import { readFile } from "../../store/files.ts";
import { explain, Problem } from "../../store/notices.ts";
import { question } from "../../store/trust.ts";
import { t } from "../../strings/teach.ts";
import { Connection, WorkerLost } from "../../worker/connection.ts";
import type { Register } from "./register.ts";

const SILENCE_MS = 120_000;

type Text = Awaited<ReturnType<typeof readFile>>;

export interface Job {
  /** Whose model is being scored. */
  name: string;
  done: number;
  skip(): void;
  stop(): void;
}

export const job = signal<Job | null>(null);
/** Why a hand-in was not scored, by its id. */
export const failures = signal<Record<string, string>>({});

/** A worker that holds the text. It is started when it is needed, and again if it has been lost. */
class Scorer {
  private worker: Connection | null = null;

  constructor(private readonly text: Text) {}

  async open(): Promise<Connection> {
    if (this.worker) return this.worker;
    const worker = (this.worker = new Connection());
    worker.onCrash = () => this.close();
    await deviceReady();
    const { name = "auto", known = {} } = device.peek() ?? {};
    await worker.call("device.open", { name, machine: { known, lost: [], memory: null }, or_best: true });
    await worker.call("data.load", { files: [this.text] });
    await worker.call("scoring.size", {});
    return worker;
  }

  async score(file: File, run_code: boolean, onProgress: (done: number) => void) {
    const worker = await this.open();
    const wait = () => setTimeout(() => this.close(t("silent")), SILENCE_MS);
    let timer = wait();
    worker.onEvent = (name, event) => {
      if (name !== "scoring.Scoring") return;
      clearTimeout(timer);
      timer = wait();
      onProgress(Number((event as Scoring | null)?.done) || 0);
    };
    return worker.call("scoring.score", { name: file.name, file, run_code }).finally(() => clearTimeout(timer));
  }

  close(reason?: string): void {
    this.worker?.close(reason);
    this.worker = null;
  }
}

function consent(name: string, code: string): Promise<boolean> {
  return new Promise((resolve) => {
    let agreed = false;
    question.value = { name, code, terms: t("scoringTerms"), agreed: async () => (agreed = true) };
    const stop = question.subscribe((now) => {
      if (now) return;
      stop();
      resolve(agreed);
    });
  });
}

export async function scoreAll(register: Register, handIns: StoredFile[], chosen: File): Promise<void> {
  const text = await readFile(chosen, MAX_BYTES);
  const [stock, own] = [new Scorer(text), new Scorer(text)];
  let [stopped, skipped] = [false, false];
  const skip = () => {
    skipped = true;
    for (const scorer of [stock, own]) scorer.close(t("skipped"));
  };
  const stop = () => {
    stopped = true;
    skip();
  };

  async function scoreOne({ id, name, nickname }: StoredFile, place: number): Promise<void> {
    const show = (done: number) =>
      (job.value = { name: nickname ?? name, done: (place + done) / handIns.length, skip, stop });
    skipped = false;
    show(0);
    const file = await register.download("checkpoints", { id, name });
    if (skipped) throw new Problem(t("skipped"));
    let result = await stock.score(file, false, show);
    if (result.code !== null) {
      if (!(await consent(t("handInOf", { name: nickname ?? name }), result.code))) throw new Problem(t("declined"));
      result = await own.score(file, true, show).finally(() => own.close());
    }
    const { bits_per_byte } = result;
    if (typeof bits_per_byte !== "number" || !(bits_per_byte >= 0)) throw new Problem(t("noNumber"));
    await register.mark(id, { score: { bits_per_byte, text: text.name } });
  }

  [job.value, failures.value] = [{ name: text.name, done: 0, skip: stop, stop }, {}];
  try {
    await stock.open().catch((error) => {
      if (!stopped) throw error instanceof WorkerLost ? new Problem(t("noWorker", { cause: error.message })) : error;
    });
    // The questions come last, so that the teacher need not watch the rest.
    for (const [place, handIn] of handIns.toSorted((a, b) => Number(a.edited) - Number(b.edited)).entries()) {
      if (stopped) break;
      await scoreOne(handIn, place).catch((error: Error) => {
        failures.value = { ...failures.value, [handIn.id]: (explain(error)?.text ?? error.message).slice(0, 300) };
      });
    }
  } finally {
    stock.close();
    job.value = null;
  }
}
