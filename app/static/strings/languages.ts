/** English is in the source. Each other language is a folder in languages/, whose messages load when it is chosen. */

/** From a message to its translation. One of the page's own has its key and U+0004 in front. */
export type Messages = Record<string, string>;

const files = import.meta.glob<Messages>("../languages/*/messages.po", { import: "default" });

export const LANGUAGES = ["en", ...Object.keys(files).map((path) => path.split("/")[2])];

export const messagesIn = async (tag: string) => (await files[`../languages/${tag}/messages.po`]?.()) ?? {};

/** In that language itself. */
export function nameOf(tag: string): string {
  const name = new Intl.DisplayNames(tag, { type: "language" }).of(tag) ?? tag;
  return name[0].toLocaleUpperCase(tag) + name.slice(1);
}
