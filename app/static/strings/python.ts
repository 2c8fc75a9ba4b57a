/**
 * Translates what Python says, in the worker or on the server. It speaks English, and scripts/sentences.py finds its
 * messages in the source. Here a finished message is matched with the one that it was made from.
 */
import { computed } from "@preact/signals";
import { formatNumber, messages } from "./catalogue.ts";

const LONGEST = 1000; // characters
const MOST_SENTENCES = 6; // in one message of the catalogue
const THOUSANDS = /^[1-9]\d{0,2}(,\d{3})+$/;

interface Pattern {
  /** The English between the blanks, and their names. */
  words: string[];
  blanks: string[];
  translation: string;
}

function patternOf(english: string, translation: string): Pattern {
  const parts = english.split(/\{(\w+)\}/);
  return { words: parts.filter((_, n) => n % 2 === 0), blanks: parts.filter((_, n) => n % 2), translation };
}

/** Those with the most words are tried first. */
const patterns = computed(() =>
  Object.entries(messages.value)
    .filter(([english]) => !english.includes("\u0004"))
    .flatMap(([english, translation]) =>
      // The readers put a file's name before such a phrase as "is empty".
      (/^(is|has) /.test(english) ? ["", "{subject} "] : [""]).map((name) =>
        patternOf(name + english, name + translation),
      ),
    )
    .sort((a, b) => b.words.join("").length - a.words.join("").length),
);

/** What stands in each blank, or null. Each takes as little as it can, so nothing is tried twice. */
function fillings(text: string, { words }: Pattern): string[] | null {
  const [first, last] = [words[0], words.at(-1)!];
  if (words.length === 1) return text === first ? [] : null;
  if (!text.startsWith(first) || !text.endsWith(last)) return null;
  // Only a message that is itself a sentence can hold the end of one.
  if (/\.( |$)/.test(text) && !/\.( |$)/.test(words.join("_"))) return null;
  let rest = text.slice(first.length, text.length - last.length);
  const found = [];
  for (const between of words.slice(1, -1)) {
    const at = rest.indexOf(between);
    if (at < 0) return null;
    found.push(rest.slice(0, at));
    rest = rest.slice(at + between.length);
  }
  return [...found, rest];
}

function whole(text: string): string | undefined {
  for (const pattern of patterns.value) {
    const found = fillings(text, pattern);
    if (!found) continue;
    return pattern.translation.replace(/\{(\w+)\}/g, (blank, name) => {
      const filling = found[pattern.blanks.indexOf(name)] ?? blank;
      return THOUSANDS.test(filling) ? formatNumber(Number(filling.replaceAll(",", ""))) : translated(filling);
    });
  }
}

/** A message may be several of the catalogue's in a row. Whatever is none of them stays as it is. */
export function translated(text: string): string {
  if (!patterns.value.length || text.length > LONGEST) return text;
  const [, before, core] = /^([\s,]*)(.*)$/s.exec(text)!;
  if (!core) return text;
  const ends = [...core.matchAll(/\. /g)].slice(0, MOST_SENTENCES).map(({ index }) => index + 1);
  for (const end of [core.length, ...ends.reverse()]) {
    const found = whole(core.slice(0, end));
    if (found !== undefined) return before + found + translated(core.slice(end));
  }
  const cut = /\.( |$)/.exec(core) ?? /[;:,] /.exec(core);
  if (!cut) return text;
  return before + translated(core.slice(0, cut.index)) + cut[0] + translated(core.slice(cut.index + cut[0].length));
}
