/** An ESLint rule: the page's words come from a catalogue, where each is in plain quotes so that it can be found. */

const NAMES = /^(ChalkLM|Python|NumPy)$/; // the same in every language
const SPOKEN = /^(aria-label|title|alt|placeholder|label|hint|help|lead|text)$/;

const words = (text) => text.replace(/\{\w+\}?/g, "").match(/\p{L}{2,}/gu) ?? [];

export default {
  create(context) {
    const loose = (node) => {
      if (words(node.value).every((word) => NAMES.test(word))) return;
      context.report({ node, message: "Put these words in app/static/strings." });
    };
    return {
      "CallExpression[callee.name='catalogue'] > ObjectExpression > Property"({ value: node }) {
        if (typeof node.value !== "string") context.report({ node, message: "Give the English, in plain quotes." });
      },
      "JSXElement[openingElement.name.name!=/^(code|pre|kbd)$/] > JSXText, JSXFragment > JSXText": loose,
      [`JSXAttribute[name.name=${SPOKEN}] > Literal`]: loose,
    };
  },
};
