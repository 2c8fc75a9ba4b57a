/** Markdown with maths, links and attached pictures. */
import "katex/dist/katex.min.css";
import { Marked, type MarkedToken, type Token, type TokenizerExtension } from "marked";
import { h, type ComponentChildren } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import { drawMarkdown } from "../../components/markdown.tsx";
import { pictureIn } from "./formats.ts";

const LONGEST = 100_000; // characters; a longer text is shown as it is
const DISPLAYED = /^(?:\$\$([^]+?)\$\$|\\\[([^]+?)\\\]|(\\begin\{([a-z]+\*?)\}[^]+?\\end\{\4\}))/;
const INLINE = /^(?:\$((?:\\.|[^$\\\n])+?)\$(?!\d)|\\\((.+?)\\\))/;

const maths = (level: "block" | "inline"): TokenizerExtension => ({
  name: "maths",
  level,
  start: (source) => (level === "inline" ? /\$|\\[([]|\\begin\{/ : /\n\$\$/).exec(source)?.index,
  tokenizer(source) {
    const displayed = DISPLAYED.exec(source);
    const found = displayed ?? (level === "inline" ? INLINE.exec(source) : null);
    if (found) return { type: "maths", raw: found[0], text: found[1] ?? found[2] ?? found[3], displayed: !!displayed };
  },
});

const reader = new Marked({ extensions: [maths("block"), maths("inline")] });

function Maths({ text, displayed }: { text: string; displayed: boolean }) {
  const box = useRef<HTMLSpanElement>(null);
  useEffect(() => {
    const element = box.current!;
    element.textContent = text;
    const options = { displayMode: displayed, throwOnError: false, trust: false, strict: false, maxSize: 20 };
    import("katex").then(({ default: katex }) => katex.render(text, element, options)).catch(() => {});
  }, [text, displayed]);
  return <span ref={box} class="maths" />;
}

const outward = (href: string, words: ComponentChildren) =>
  /^(https?:\/\/|mailto:)/i.test(href) ? h("a", { href, target: "_blank", rel: "noopener noreferrer" }, words) : words;

type Piece = MarkedToken | { type: "maths"; text: string; displayed: boolean };

function nodesOf(tokens: Token[], attachments: unknown): ComponentChildren {
  const special = (token: Piece): ComponentChildren => {
    switch (token.type) {
      case "maths":
        return <Maths text={token.text} displayed={token.displayed} />;
      case "heading": // below the view's own
        return h(`h${Math.min(token.depth + 1, 6)}`, null, drawMarkdown(token.tokens, special));
      case "link":
        return outward(token.href, drawMarkdown(token.tokens, special));
      case "image": {
        // A picture from an address would tell its host who is reading, so it becomes a link.
        const attached = (attachments as Record<string, unknown> | null)?.[token.href.replace(/^attachment:/, "")];
        const picture = /^data:image\/(png|jpeg|gif);/.test(token.href) ? token.href : pictureIn(attached);
        return picture ? <img src={picture} alt={token.text} /> : outward(token.href, token.text || token.href);
      }
    }
  };
  return drawMarkdown(tokens, special);
}

export function Markdown({ source, attachments }: { source: string; attachments?: unknown }) {
  const nodes = useMemo(() => {
    try {
      if (source.length <= LONGEST) return nodesOf(reader.lexer(source), attachments);
    } catch {
      // It is nested too deeply.
    }
    return <pre>{source}</pre>;
  }, [source]);
  return <div class="markdown">{nodes}</div>;
}
