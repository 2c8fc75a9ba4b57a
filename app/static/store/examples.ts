/** The package's own model file and examples, so that the editor need not wait for Python or take its word. */
import gpt from "../../py/chalklm/models/gpt.py?raw";

const found = import.meta.glob<string>("../../py/chalklm/examples/[a-z]*.py", {
  query: "?raw",
  import: "default",
  eager: true,
});

/** As the editor holds it. */
export const withPlainNewlines = (text: string) => text.replace(/\r\n?/g, "\n");

export const ORIGINAL = withPlainNewlines(gpt);
export const NAMES = [
  "no_attention",
  "no_positions",
  "gated_mlp",
  "sliding_window",
  "bigram",
  "own_optimiser",
] as const;
export const EXAMPLES = new Map<string, string>(
  NAMES.map((name) => [name, withPlainNewlines(found[`../../py/chalklm/examples/${name}.py`])]),
);
