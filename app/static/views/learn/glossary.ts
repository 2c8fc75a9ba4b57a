/** The glossary in the page's language. A heading is a term; a translated one has the English after it in brackets. */
import { computed } from "@preact/signals";
import { language } from "../../store/preferences.ts";

const files = import.meta.glob<string>("../../languages/*/glossary.md", {
  query: "?raw",
  import: "default",
  eager: true,
});

export const entries = computed(() => {
  const source = files[`../../languages/${language.value}/glossary.md`] ?? files["../../languages/en/glossary.md"];
  return [...source.matchAll(/^## (.+?)(?: \((.+)\))?\r?\n([^#]+)/gm)]
    .map(([, term, english, meaning]) => ({ term, english, meaning: meaning.replace(/\s+/g, " ").trim() }))
    .sort((a, b) => a.term.localeCompare(b.term, language.value));
});

const folded = (text = "") => text.trim().toLowerCase().replaceAll("-", " ");

export const entryFor = (name: string) =>
  entries.value.find(({ term, english }) => [term, english ?? term].map(folded).includes(folded(name)));

/** The term itself comes first, then terms that hold the words, then meanings that do. */
export function search(words: string) {
  const holds = (text: string) => folded(text).includes(folded(words));
  const exact = entryFor(words);
  const named = entries.value.filter(({ term, english = "" }) => holds(term) || holds(english));
  return [...new Set([...(exact ? [exact] : []), ...named, ...entries.value.filter(({ meaning }) => holds(meaning))])];
}
