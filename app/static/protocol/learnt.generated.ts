// Written by scripts/protocol.py. Do not edit.
import type { Summary } from "./shared.generated.ts";
import type { Token } from "./shared.generated.ts";
export {};

export interface EmbeddingMap {
  points: Array<Point>;
  width: number;
  kept: number;
}

export interface Passage {
  text: string;
  source: [string, string] | null;
}

export interface Point {
  id: number;
  label: string;
  family: "vowel" | "consonant" | "capital" | "digit" | "mark" | "word";
  x: number;
  y: number;
  neighbours: Array<[number, number]>;
}

export interface Prediction {
  target: Token;
  guess: Token;
  counts: boolean;
  loss: number;
  loss_after: number;
}

export interface StepPreview {
  step: number;
  batch: number;
  rows: number;
  window: number;
  learning_rate: number;
  texts: Array<Text>;
  loss: number;
  loss_after: number;
  weights: Array<WeightChange>;
}

export interface Text {
  first: Token;
  predictions: Array<Prediction>;
}

export interface WeightChange {
  name: string;
  shape: Array<number>;
  weights: Summary;
  gradients: Summary;
  changes: Summary;
  columns: number;
  corner: Float32Array;
}

declare module "./index.ts" {
  interface Commands {
    "learnt.step": { arguments: { skip?: number }; result: StepPreview };
    "learnt.take_step": { arguments: { skip?: number }; result: null };
    "learnt.release": { arguments: Record<string, never>; result: null };
    "learnt.passage": { arguments: { characters: number; held_out?: boolean; seed?: number }; result: string };
    "learnt.embeddings": { arguments: { text?: string }; result: EmbeddingMap };
    "learnt.copies": { arguments: { text: string; shortest?: number }; result: Array<Passage> };
  }
}
