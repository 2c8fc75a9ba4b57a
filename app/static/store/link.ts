/** The page's address: the settings that it was opened with, and an address that gives someone else the same. */
import type { Choices } from "../protocol/model.generated.ts";
import { ALIASES, MODEL_SETTINGS, TRAINING_SETTINGS, USUAL_CHOICES } from "../protocol/settings.generated.ts";

/** Each is a parameter of the same name. Any other parameter, such as a mail program's, is not ours. */
export const SETTINGS = { ...MODEL_SETTINGS, ...TRAINING_SETTINGS };
export type Setting = keyof typeof SETTINGS;

/** At this step, the run was told to go on to so many. */
export type Turn = [at: number, steps: number];

const BESIDE = ["recipe", "tokeniser", "vocabulary"] as const;
const MOST_TURNS = 100;

export const link = new URLSearchParams(location.search);

export const globsIn = (text: string) => text.split(/[\s,]+/).filter(Boolean);

/** What is not of the right kind stays as it was typed, so that the refusal can quote it. */
const number = (text: string) => (Number.isFinite(Number(text)) ? Number(text) : text);
const READERS = {
  whole: number,
  number,
  flag: (text: string) => (text === "true" ? true : text === "false" ? false : text),
  word: (text: string) => text,
  list: globsIn,
};

/** With the names that a release used changed to today's. */
export function currentNames<T>(values: Record<string, T>): Record<string, T> {
  const aliases = new Map<string, string>(Object.entries(ALIASES));
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [aliases.get(name) ?? name, value]));
}

export function linkedChoices(parameters = link): Choices {
  const given = currentNames(Object.fromEntries([...parameters].reverse())); // the first of a name counts
  const changes = Object.entries(SETTINGS).flatMap(([name, { kind }]) => {
    const text = given[name]?.trim();
    return text ? [[name, READERS[kind](text)]] : [];
  });
  return {
    ...USUAL_CHOICES,
    preset: parameters.get("preset") ?? USUAL_CHOICES.preset,
    recipe: parameters.get("recipe") ?? USUAL_CHOICES.recipe,
    tokeniser: parameters.get("tokeniser") ?? USUAL_CHOICES.tokeniser,
    vocabulary: Number(parameters.get("vocabulary")) || USUAL_CHOICES.vocabulary,
    changes: Object.fromEntries(changes),
  };
}

/** `then=20-30,30-45` */
export const linkedTurns = (): Turn[] =>
  [...(link.get("then") ?? "").matchAll(/(\d+)-(\d+)/g)]
    .map(([, at, steps]): Turn => [Number(at), Number(steps)])
    .slice(0, MOST_TURNS);

/** Whether the address sets up a run, rather than only a language or a back end. */
export const setsUpRun = () =>
  ["dataset", "example", "preset", ...BESIDE, ...Object.keys({ ...SETTINGS, ...ALIASES })].some((name) =>
    link.has(name),
  );

/** It always names the preset, so that another computer does not suggest its own, and the seed. */
export function linkTo(dataset: string | null, choices: Choices, turns: Turn[] = []): string {
  const unusual = BESIDE.filter((name) => choices[name] !== USUAL_CHOICES[name]);
  const parameters = {
    ...(dataset !== null && { dataset }),
    preset: choices.preset,
    ...Object.fromEntries(unusual.map((name) => [name, choices[name]])),
    seed: SETTINGS.seed.default,
    ...choices.changes,
    ...(turns.length > 0 && { then: turns.map((turn) => turn.join("-")) }),
  };
  const query = new URLSearchParams(Object.entries(parameters).map(([name, value]) => [name, String(value)]));
  return new URL(`?${query}`, location.href).href;
}
