/** Answers from Python that follow the model as it learns, without taking much of its time. */
import { effect, signal } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";
import { model } from "./model.ts";
import { explain, type Message } from "./notices.ts";
import { phase, step } from "./run.ts";

const LEAST_REST_MS = 500;
/** After an answer, training is left alone for so many times as long as the answer took. */
const REST_FACTOR = 14;

/** Keeps the pictures still while training goes on. */
export const frozen = signal(false);

export interface Answer<T> {
  value?: T;
  problem?: Message | null;
}

type Question<T> = (() => Promise<T>) | null;

/** One question is in flight at a time, and only the newest waits behind it. */
class Asker<T> {
  question: Question<T> = null;
  private busy = false;
  private again = false;
  private due = 0;
  private lastCost = 0;

  constructor(private readonly tell: (answer: Answer<T>) => void) {}

  async ask(): Promise<void> {
    this.again = this.busy;
    if (this.busy || !this.question) return;
    this.busy = true;
    const [began, asked] = [performance.now(), model.peek()];
    const answer = await this.question().then(
      (value) => ({ value }),
      (error) => ({ problem: explain(error) }),
    );
    const cost = performance.now() - began;
    // One slow answer is usually a plan being compiled.
    this.due = performance.now() + Math.max(LEAST_REST_MS, REST_FACTOR * Math.min(cost, this.lastCost));
    [this.lastCost, this.busy] = [cost, false];
    if (this.question !== null && asked === model.peek() && !(this.again && "problem" in answer)) this.tell(answer);
    if (this.again) await this.ask();
  }

  askIfRested(): void {
    if (!this.busy && performance.now() >= this.due) void this.ask();
  }
}

function useAsker<T>(question: Question<T>, inputs: unknown[]): [Answer<T>, Asker<T>] {
  const [answer, setAnswer] = useState<Answer<T>>({});
  const [asker] = useState(() => new Asker(setAnswer));
  asker.question = question;
  useEffect(() => void asker.ask(), [model.value, ...inputs]);
  useEffect(() => () => void (asker.question = null), []);
  return [answer, asker];
}

/** Asked again when `inputs` or the model change. The last answer stays until the next comes. */
export const useLatest = <T>(question: Question<T>, inputs: unknown[]) => useAsker(question, inputs)[0];

/** As `useLatest`, and also from time to time in training, and when training ends. */
export function useLive<T>(question: Question<T>, inputs: unknown[]): Answer<T> {
  const [answer, asker] = useAsker(question, inputs);
  useEffect(() => {
    let settled = phase.peek() === "idle" ? step.peek() : -1;
    return effect(() => {
      const now = step.value;
      if (phase.value === "running" && !frozen.value) asker.askIfRested();
      if (phase.value === "idle" && now !== settled) void asker.ask();
      settled = phase.value === "idle" ? now : -1;
    });
  }, []);
  return answer;
}
