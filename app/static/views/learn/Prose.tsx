import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { useState } from "preact/hooks";
import { drawMarkdown } from "../../components/markdown.tsx";
import { Term } from "../../components/Term.tsx";
import type { Lesson } from "../../store/lessons/format.ts";
import { attempt } from "../../store/notices.ts";
import { phase } from "../../store/run.ts";
import { t } from "../../strings/learn.ts";
import { entryFor } from "./glossary.ts";
import { readLink, setUp } from "./setting.ts";

function Link({ token: { href, tokens, text }, lesson }: { token: Tokens.Link; lesson: Lesson }) {
  const [ready, setReady] = useState(false);
  const words = drawMarkdown(tokens);
  const entry = href.startsWith("#learn/glossary/") && entryFor(href.split("/")[2]);
  if (entry)
    return (
      <Term help={entry.meaning} entry={entry.term}>
        {words}
      </Term>
    );
  const link = readLink(href);
  if (!link) return <>{text === href ? text : `${text} (${href})`}</>;
  const { parameters, view } = link;
  if (!parameters) return <a href={view}>{words}</a>;
  const follow = async () => {
    setReady(false);
    location.hash = view;
    await setUp(lesson, parameters);
    setReady(true);
  };
  return (
    <span class="row set-up">
      <button disabled={phase.value !== "idle"} onClick={() => attempt(follow)}>
        {words}
      </button>
      <small role="status">{ready && t("isSetUp")}</small>
    </span>
  );
}

interface Props {
  lesson: Lesson;
  /** Tokens, or one line of Markdown. */
  of: Token[] | string;
  /** On paper a link is only its words, and a text to train on is left out. */
  paper?: boolean;
}

/** A piece of a lesson. */
export function Prose({ lesson, of, paper }: Props) {
  const special = (token: MarkedToken) => {
    if (token.type === "link" && !paper) return <Link {...{ token, lesson }} />;
    if (token.type !== "code" || !token.lang) return;
    return (
      !paper && (
        <details class="advanced">
          <summary>{t("readText", { name: token.lang })}</summary>
          <pre>{token.text}</pre>
        </details>
      )
    );
  };
  return <>{drawMarkdown(typeof of === "string" ? Lexer.lexInline(of) : of, special)}</>;
}
