/** Lets the page import a .po file, as an object from each message to its translation. */
import { po } from "gettext-parser";
import type { Plugin } from "vite";

export const gettext = (): Plugin => ({
  name: "gettext",
  transform(source, id) {
    if (!id.endsWith(".po")) return;
    const entries = Object.values(po.parse(source).translations)
      .flatMap((context) => Object.values(context))
      .filter(({ msgid, msgstr, comments }) => msgid && msgstr[0] && !comments?.flag?.includes("fuzzy"))
      .map(({ msgctxt, msgid, msgstr }) => [msgctxt ? `${msgctxt}\u0004${msgid}` : msgid, msgstr[0]]); // as in a .mo file
    return { code: `export default ${JSON.stringify(Object.fromEntries(entries))};`, moduleType: "js" };
  },
});
