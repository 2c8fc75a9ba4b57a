/** Makes an element for each of Markdown's tokens. HTML stays text and nothing is fetched, so a stranger's file is safe. */
import type { MarkedToken, Token } from "marked";
import { h, type ComponentChildren } from "preact";

/** Draws a token in its own way, or gives undefined. Without it, a link or a picture is only its words. */
type Special = (token: MarkedToken) => ComponentChildren;

/** Such as `&amp;`. The parser is given nothing but the entity. */
const unescaped = (text: string) =>
  text.replace(/&#?\w+;/g, (entity) => new DOMParser().parseFromString(entity, "text/html").body.textContent);

export function drawMarkdown(tokens: Token[], special?: Special): ComponentChildren {
  const inside = (token: { tokens?: Token[] }) => drawMarkdown(token.tokens ?? [], special);
  const draw = (token: MarkedToken): ComponentChildren => {
    switch (token.type) {
      case "heading":
        return h(`h${token.depth}`, null, inside(token));
      case "paragraph":
        return <p>{inside(token)}</p>;
      case "blockquote":
      case "strong":
      case "em":
      case "del":
        return h(token.type, null, inside(token));
      case "br":
      case "hr":
        return h(token.type, null);
      case "code":
        return <pre>{token.text}</pre>;
      case "codespan":
        return <code>{token.text}</code>;
      case "list": {
        const items = token.items.map((item) => h("li", null, inside(item)));
        return token.ordered ? <ol start={token.start || 1}>{items}</ol> : <ul>{items}</ul>;
      }
      case "table": {
        const row = (cells: { tokens: Token[] }[], tag: string) => (
          <tr>{cells.map((cell) => h(tag, null, inside(cell)))}</tr>
        );
        return (
          <table>
            <thead>{row(token.header, "th")}</thead>
            <tbody>{token.rows.map((cells) => row(cells, "td"))}</tbody>
          </table>
        );
      }
      case "link":
        return inside(token);
      case "html":
        return h(token.block ? "p" : "span", { class: "as-typed" }, token.raw);
      case "text":
        return token.tokens ? inside(token) : unescaped(token.raw);
      case "image":
      case "escape":
        return token.text;
      case "space":
      case "def":
        return null;
      default:
        return token.raw;
    }
  };
  return (tokens as MarkedToken[]).map((token) => special?.(token) ?? draw(token));
}
