/** How far the opening of a model has come. Every view shows it, so it is apart from the code that opens one. */
import { signal } from "@preact/signals";

export interface Opening {
  name: string;
  /** Bytes while it downloads; then null. */
  received: number | null;
  /** The share of this stage that is done, if that is known. */
  done?: number;
  cancel(): void;
}

export const opening = signal<Opening | null>(null);
