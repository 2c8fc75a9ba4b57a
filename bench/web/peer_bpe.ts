/** Times the peer's BPE: training on one text, then encoding it. */

import { data, tokenise } from "@genai-fi/nanogpt";

import { serve } from "./job.ts";

serve(async ({ text: address, size }: { text: string; size: number }) => {
  const text = await (await fetch(address)).text();
  const began = performance.now();
  const tokeniser = new tokenise.BPETokeniser(size);
  await tokeniser.train([new data.MemoryConversationStream([[{ role: "text", content: text }]])]);
  const trained = performance.now();
  const tokens = tokeniser.encode(text).length;
  return { train_s: (trained - began) / 1000, total_s: (performance.now() - began) / 1000, tokens };
});
