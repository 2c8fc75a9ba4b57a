/** The page's choices as names and text, which is how a lesson and a backup carry them. */
import type { ReadOptions } from "../protocol/data.generated.ts";
import type { Choices } from "../protocol/model.generated.ts";
import { linkedChoices, linkTo } from "./link.ts";

export type Settings = Record<string, string>;

/** The link parameters for these choices. */
export function settingsOf(choices: Choices): Settings {
  return Object.fromEntries(new URL(linkTo(null, choices)).searchParams);
}

export const choicesIn = (settings: Settings) => linkedChoices(new URLSearchParams(settings));

/** How a text is read, beside the link parameters. What is worked out from the file is left out. */
export function readingOf(options: ReadOptions): Settings {
  const chosen = Object.entries(options).filter(([, value]) => value !== null);
  return Object.fromEntries(chosen.map(([name, value]) => [name, String(value)]));
}

export function readingIn({ encoding, column, header, lines, plain, assistant, cut_licence }: Settings): ReadOptions {
  const flag = (text?: string) => (text ? text === "true" : null);
  return {
    encoding: encoding ?? null,
    column: column ?? null,
    header: flag(header),
    lines: flag(lines),
    plain: flag(plain),
    assistant: assistant ?? null,
    cut_licence: flag(cut_licence),
  };
}

/** A lesson's settings are of two kinds: how its text is read, and the choices for a run. */
export const readingPart = (settings: Settings) => readingOf(readingIn(settings));

export function runPart(settings: Settings): Settings {
  const reading = readingPart(settings);
  return Object.fromEntries(Object.entries(settings).filter(([name]) => !(name in reading)));
}
