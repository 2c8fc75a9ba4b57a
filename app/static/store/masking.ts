/** Hides slurs and obscenities in what a model writes. Only the display changes; stored and exported text is whole. */
import { computed, signal } from "@preact/signals";
import { cuss } from "cuss";
import { englishDataset, RegExpMatcher } from "obscenity";
import { flag } from "./shapes.ts";
import { writing } from "./workspace/drafts.ts";

const MASK = "•";
/** The rating that cuss gives a word which is seldom innocent. */
const LIKELY = 2;
const MOST_VERDICTS = 20_000;

/** This browser's own switch. */
export const wantsMasking = writing("masking", true, flag);
/** In a class the teacher decides. */
export const classMasking = signal<boolean | null>(null);
export const masking = computed(() => classMasking.value ?? wantsMasking.value);

// cuss lists many whole words. obscenity has few, but also finds them inside the longer ones that a model makes up.
const matcher = new RegExpMatcher(englishDataset.build());
const verdicts = new Map<string, boolean>(); // a text that is being written is masked again with each token

function isUnfit(word: string): boolean {
  if (verdicts.size > MOST_VERDICTS) verdicts.clear();
  if (!verdicts.has(word))
    verdicts.set(word, cuss[word] === LIKELY || cuss[word.replace(/s$/, "")] === LIKELY || matcher.hasMatch(word));
  return verdicts.get(word)!;
}

/** The result is as long as the text. */
export function masked(text: string): string {
  if (!masking.value) return text;
  return text.replace(/[\p{L}\p{M}]+/gu, (word) => (isUnfit(word.toLowerCase()) ? MASK.repeat(word.length) : word));
}

/** For a text that is shown in pieces, such as a prompt and its continuation, where a word may span several. */
export function maskedPieces(pieces: string[]): string[] {
  const whole = masked(pieces.join(""));
  let end = 0;
  return pieces.map(({ length }) => whole.slice(end, (end += length)));
}
