/** The package's own files and examples, so that the editor need not wait for Python or take its word. */
import gpt from "../../py/chalklm/models/gpt.py?raw";
import llama from "../../py/chalklm/models/llama.py?raw";
import dpo from "../../py/chalklm/training/dpo.py?raw";
import reinforce from "../../py/chalklm/training/reinforce.py?raw";
import supervised from "../../py/chalklm/training/supervised.py?raw";
import train from "../../py/chalklm/training/train.py?raw";
import type { EditedFile } from "./code.ts";

const found = import.meta.glob<string>("../../py/chalklm/examples/{,loops/,rewards/}[a-z]*.py", {
  query: "?raw",
  import: "default",
  eager: true,
});

/** As the editor holds it. */
export const withPlainNewlines = (text: string) => text.replace(/\r\n?/g, "\n");

/** By name. An example has a model file, a loop, or both; or else a reward. */
export const EXAMPLES = new Map<string, Partial<Record<EditedFile, string>>>();
for (const [path, source] of Object.entries(found)) {
  const [, folder, name] = /(?:(loop|reward)s\/)?(\w+)\.py$/.exec(path)!;
  EXAMPLES.set(name, { ...EXAMPLES.get(name), [folder ?? "code"]: withPlainNewlines(source) });
}

export const FIRST_REWARD = "sea_sound";

export const ORIGINAL: Record<EditedFile, string> = {
  code: withPlainNewlines(gpt),
  loop: withPlainNewlines(train),
  supervised: withPlainNewlines(supervised),
  dpo: withPlainNewlines(dpo),
  reinforce: withPlainNewlines(reinforce),
  reward: EXAMPLES.get(FIRST_REWARD)!.reward!,
};

/** Each architecture's own model file. llama.py can also be taken as an example, whatever the recipe. */
export const MODEL_FILES = { gpt: ORIGINAL.code, llama: withPlainNewlines(llama) };
EXAMPLES.set("llama", { code: MODEL_FILES.llama });
