/** The prompt, and what the model wrote after it. They stay while the user looks at another view. */
import { signal } from "@preact/signals";
import type { Sampling } from "../../protocol/generate.generated.ts";
import { call, on } from "../../store/python.ts";

export const prompt = signal("");
export const sampling = signal<Partial<Sampling>>({ temperature: 0.8 });
export const completion = signal<{ prompt: string; text: string } | null>(null);
export const writing = signal<AbortController | null>(null);

export const DEFAULT_LENGTH = 300;

export async function complete(): Promise<void> {
  const { max_tokens = DEFAULT_LENGTH, temperature = 0, top_k = null, top_p = null, seed = null } = sampling.value;
  const shown = { prompt: prompt.value, text: "" };
  const stopListening = on(
    "generate.Written",
    ({ text }) => (completion.value = { ...shown, text: (shown.text += text) }),
  );
  writing.value = new AbortController();
  try {
    const request = { prompt: shown.prompt, sampling: { max_tokens, temperature, top_k, top_p, seed } };
    completion.value = { ...shown, text: await call("generate.text", request, writing.value.signal) };
  } finally {
    stopListening();
    writing.value = null;
  }
}
