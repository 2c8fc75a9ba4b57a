/** Measures the peer through its own job and response APIs, with its defaults left alone. */

import { TeachableLLM, tokenise, training } from "@genai-fi/nanogpt";
import type { ITrainingJob, TrainingLogEntry } from "@genai-fi/nanogpt";

import { countBuffers } from "./buffers.ts";
import { serve, type Result } from "./job.ts";

interface PeerJob {
  measure: "step" | "learn" | "generate" | "memory";
  api: "webgpu" | "webgl";
  mixed: boolean;
  size: Record<"layers" | "heads" | "width" | "context" | "batch" | "vocab_size", number>;
  text: string;
  /** The timed window, or for `learn` the most training time. */
  seconds: number;
  /** `learn`: the validation loss to stop at. */
  goal: number;
  /** `memory`: how long to train. */
  steps: number;
  /** Steps between log entries, where the default would take too long. */
  log_every?: number;
}

interface Peer {
  llm: TeachableLLM;
  train: Uint16Array;
  validation: Uint16Array;
}

const SECONDS_BETWEEN_SCORES = 0.5;
const now = (): number => performance.now() / 1000;

async function openPeer({ api, size, text: address }: PeerJob): Promise<Peer> {
  const text = await (await fetch(address)).text();
  await TeachableLLM.selectBackend(api);
  const vocabulary = new tokenise.CharTokeniser(size.vocab_size).getVocab();
  vocabulary.splice(10, new Set(text).size, ...new Set(text)); // after the ten specials
  const llm = TeachableLLM.create(new tokenise.CharTokeniser(vocabulary), {
    modelType: "GenAI_NanoGPT_v2",
    vocabSize: size.vocab_size,
    blockSize: size.context,
    nLayer: size.layers,
    nHead: size.heads,
    nEmbed: size.width,
    mlpFactor: 4,
  });
  await new Promise((resolve, reject) => {
    llm.on("error", reject);
    llm.on("status", (status) => {
      if (status === "ready") resolve(status);
    });
  });
  const tokens = Uint16Array.from(llm.tokeniser.encode(text));
  const cut = Math.floor(0.9 * tokens.length);
  return { llm, train: tokens.slice(0, cut), validation: tokens.slice(cut) };
}

/** Trains until `enough` says so. It is asked after each log entry, when the GPU has caught up. */
function trainUntil(
  { llm, train }: Peer,
  { size, mixed, log_every }: PeerJob,
  enough: (entry: TrainingLogEntry, job: ITrainingJob) => boolean,
): Promise<TrainingLogEntry> {
  return new Promise((resolve, reject) => {
    llm.training.on("error", (_id, error) => {
      reject(error);
    });
    llm.training.on("progress", (job) => {
      const entry = job.history?.at(-1);
      if (entry && enough(entry, job)) {
        llm.training.cancel(job.id);
        resolve(entry);
      }
    });
    const method = { type: "pretraining" } as const;
    const options = {
      method,
      batchSize: size.batch,
      mixedPrecision: mixed,
      maxEpochs: 1e6,
      ...(log_every && { logInterval: log_every }),
    };
    const datasets = [{ id: "text", name: "text", conversational: false }];
    llm.training.job(options, [train], datasets).catch(reject);
  });
}

async function step(peer: Peer, job: PeerJob): Promise<Result> {
  let first: number | undefined;
  let warm: { step: number; at: number } | undefined;
  const last = await trainUntil(peer, job, (entry) => {
    first ??= now();
    if (warm) return now() - warm.at >= job.seconds;
    if (now() - first >= job.seconds / 3) warm = { step: entry.step, at: now() };
    return false;
  });
  if (!warm || first === undefined) throw new Error("the job ended before it was warm");
  return {
    ms: (1000 * (now() - warm.at)) / (last.step - warm.step),
    loss: last.trainingMetrics.loss, // NaN travels as null
    start_s: first,
  };
}

/** The peer's own evaluator, over every whole window of the validation text, once each. */
async function score({ llm, validation }: Peer, job: ITrainingJob): Promise<number> {
  const windows = Math.floor((validation.length - 1) / llm.config.blockSize);
  let batchSize = Math.min(windows, 128);
  while (windows % batchSize) batchSize--;
  const store = new tokenise.TokenStore(llm.tokeniser.id, "validation");
  store.appendShard(validation);
  const { datasetBuilder } = job.trainer as unknown as {
    datasetBuilder: {
      createTextDataset(store: unknown, options: unknown): Promise<{ dataset: never }>;
    };
  };
  const { dataset } = await datasetBuilder.createTextDataset(store, { batchSize, noShuffle: true });
  const scored = await new training.Evaluator(llm.model, dataset).evaluate(windows / batchSize);
  return (scored as { loss: number }).loss;
}

/** Pauses the job to score it. The peer's own training clock leaves the pauses out. */
async function learn(peer: Peer, job: PeerJob): Promise<Result> {
  const { training: jobs } = peer.llm;
  const curve: { step: number; seconds: number; loss: number }[] = [];
  let start: { seconds: number; clock: number } | undefined;
  let pause: number | undefined;
  let latest = { step: 0, seconds: 0 };
  let done = false;
  const scoreAndResume = async (paused: ITrainingJob): Promise<void> => {
    const loss = await score(peer, paused);
    curve.push({ ...latest, loss });
    done = !(loss > job.goal) || latest.seconds >= job.seconds;
    jobs.deleteBreak(paused.id, pause ?? 0);
    pause = undefined;
    await jobs.resume(paused.id);
  };
  jobs.on("paused", (id) => {
    const paused = jobs.getJob(id);
    if (paused) void scoreAndResume(paused);
  });
  await trainUntil(peer, job, (entry, running) => {
    start ??= { seconds: now(), clock: entry.duration };
    latest = { step: entry.step, seconds: (entry.duration - start.clock) / 1000 };
    const due = latest.seconds - (curve.at(-1)?.seconds ?? 0) >= SECONDS_BETWEEN_SCORES;
    if (due && !done) pause ??= jobs.addBreak(running.id);
    return done;
  });
  return { curve, start_s: start?.seconds };
}

/** Whole responses that stay inside the context, so that every token comes from the cache. */
async function generate({ llm }: Peer, { size, seconds }: PeerJob): Promise<Result> {
  const options = { maxLength: size.context - 1, allowSpecial: true, nonConversational: true };
  await llm.responses.create({ ...options }); // compiles a shader for each length of the cache
  const began = now();
  let tokens = 0;
  while (now() - began < seconds) {
    const { output } = await llm.responses.create({ ...options });
    tokens += output?.at(-1)?._output?.length ?? 0;
  }
  return { tokens_a_second: tokens / (now() - began) };
}

serve(async (job: PeerJob) => {
  if (job.measure !== "memory") return { step, learn, generate }[job.measure](await openPeer(job), job);
  const buffers = countBuffers();
  const last = await trainUntil(await openPeer(job), job, (entry) => entry.step >= job.steps);
  return { peak_mb: buffers.peak / 1e6, loss: last.trainingMetrics.loss };
});
