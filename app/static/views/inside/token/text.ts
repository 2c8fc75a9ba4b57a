/** The text that is being followed, its branches, and the choices that act on the next token. */
import { batch, signal } from "@preact/signals";
import type { Token } from "../../../protocol/shared.generated.ts";
import { model } from "../../../store/model.ts";
import { number, orNull, text } from "../../../store/shapes.ts";
import { choice, writing } from "../../../store/workspace/drafts.ts";

const MOST_BRANCHES = 4;

/** What the user typed. With null, some of the training text stands in. */
export const typed = writing<string | null>("inside-text", null, orNull(text));
export const tokens = signal<Token[]>([]);
/** How many of the tokens are the prompt's, and which is being followed. */
export const given = signal(0);
export const place = signal(0);
/** Texts that were left by branching. */
export const branches = signal<{ tokens: Token[]; given: number }[]>([]);
export const off = signal<number[]>([]);
export const temperature = choice("inside-temperature", 1, number);
export const topP = choice("inside-top-p", 1, number);
export const seed = choice("inside-seed", 1, number);

export function begin(prompt: Token[]): void {
  batch(() => {
    [tokens.value, given.value, place.value, branches.value] = [prompt, prompt.length, prompt.length - 1, []];
  });
}

function shelve(except?: unknown): void {
  const others = branches.value.filter((branch) => branch !== except);
  branches.value = [{ tokens: tokens.value, given: given.value }, ...others].slice(0, MOST_BRANCHES);
}

/** Puts a token after the one being followed. If another stood there, the text as it was becomes a branch. */
export function goOn({ id, label }: Token): void {
  batch(() => {
    const next = place.value + 1;
    if (tokens.value[next]?.id !== id) {
      if (next < tokens.value.length) shelve();
      [tokens.value, given.value] = [[...tokens.value.slice(0, next), { id, label }], Math.min(given.value, next)];
    }
    place.value = next;
  });
}

export function returnTo(branch: (typeof branches.value)[number]): void {
  batch(() => {
    shelve(branch);
    [tokens.value, given.value, place.value] = [branch.tokens, branch.given, branch.tokens.length - 1];
  });
}

export function toggle(head: number): void {
  off.value = off.value.includes(head) ? off.value.filter((other) => other !== head) : [...off.value, head];
}

model.subscribe(() => {
  begin([]);
  off.value = [];
});
