import { useLayoutEffect, useState } from "preact/hooks";
import { TextField } from "../../components/Field.tsx";
import { route } from "../../shell/views.ts";
import { t } from "../../strings/learn.ts";
import { entryFor, search } from "./glossary.ts";

function askedFor(): string {
  const words = new URLSearchParams(`term=${route.value[2] ?? ""}`).get("term")!;
  return entryFor(words)?.term ?? words;
}

export function GlossaryPage() {
  const [words, setWords] = useState(askedFor);
  useLayoutEffect(() => setWords(askedFor()), [route.value]); // a later effect could wipe what has been typed
  const found = search(words);
  return (
    <section class="card">
      <TextField label={t("search")} value={words} onChange={setWords} />
      <small role="status">{found.length ? t("found", { count: found.length }) : t("notFound")}</small>
      <dl class="glossary">
        {found.map(({ term, english, meaning }) => (
          <div key={term}>
            <dt>
              {term} {english && <small lang="en">{english}</small>}
            </dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
    </section>
  );
}
