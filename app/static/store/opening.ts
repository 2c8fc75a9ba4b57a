/** How far the opening of a model has come. Every view shows it, so it is apart from the code that opens one. */
import { signal } from "@preact/signals";
import { on } from "./python.ts";

export interface Opening {
  name: string;
  /** Bytes while it downloads; then null. */
  received: number | null;
  total?: number;
  /** The share of this stage that is done, if that is known. */
  done?: number;
  /** The bytes that it will take, and that the device offers. */
  fit?: { memory: number; room: number };
  cancel(): void;
}

export const opening = signal<Opening | null>(null);

on("library.Loading", ({ done }) => (opening.value &&= { ...opening.value, done }));

export interface Showing {
  signal: AbortSignal;
  show(state: Partial<Opening>): void;
}

/** Shows how far `job` has come, with a button that cancels it. One that was under way is cancelled. */
export async function showing<T>(name: string, job: (showing: Showing) => Promise<T>): Promise<T> {
  opening.value?.cancel();
  const stopper = new AbortController();
  const cancel = () => stopper.abort();
  const show = (state: Partial<Opening>) => {
    if (!stopper.signal.aborted) opening.value = { name, received: null, cancel, ...state };
  };
  try {
    return await job({ signal: stopper.signal, show });
  } finally {
    if (opening.value?.cancel === cancel) opening.value = null;
  }
}
