/** An ESLint rule: each string in a catalogue is in both languages, and the page's words come from a catalogue. */

const NAMES = /^(ChalkLM|Python|NumPy|English|Suomi)$/; // the same in every language
const SPOKEN = /^(aria-label|title|alt|placeholder|label|hint|help|lead|text)$/;
const LONGEST_UNTRANSLATED = 3; // words, as in "Baby GPT"

const blanks = (text) => [...new Set(text.match(/\{\w+\}/g))].sort().join(" ");
const words = (text) => text.replace(/\{\w+\}/g, "").match(/\p{L}{2,}/gu) ?? [];

function fault(entry) {
  const [english, finnish] = entry.elements?.map(({ value }) => value) ?? [];
  if (![english, finnish].every((text) => typeof text === "string" && text.trim())) {
    return "A string needs its English and its Finnish, each in plain quotes.";
  }
  if (blanks(english) !== blanks(finnish)) return "The English and the Finnish must fill the same {names}.";
  if (english === finnish && words(english).length > LONGEST_UNTRANSLATED) return "The Finnish is still English.";
}

export default {
  create(context) {
    const loose = (node) => {
      if (words(node.value).every((word) => NAMES.test(word))) return;
      context.report({ node, message: "Put these words in app/static/strings, in English and Finnish." });
    };
    return {
      "CallExpression[callee.name='catalogue'] > ObjectExpression > Property"({ value: node }) {
        const message = fault(node);
        if (message) context.report({ node, message });
      },
      "JSXElement[openingElement.name.name!=/^(code|pre|kbd)$/] > JSXText, JSXFragment > JSXText": loose,
      [`JSXAttribute[name.name=${SPOKEN}] > Literal`]: loose,
    };
  },
};
