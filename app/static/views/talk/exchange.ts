/** What was asked and what the model wrote. They stay while the user looks at another view. */
import { computed, signal, type Signal } from "@preact/signals";
import type { Message } from "../../protocol/conversations.generated.ts";
import type { Reply } from "../../protocol/generate.generated.ts";
import type { Prompt, Sampling } from "../../protocol/shared.generated.ts";
import type { ModelInfo } from "../../protocol/model.generated.ts";
import { model } from "../../store/model.ts";
import { call, on } from "../../store/python.ts";

export const DEFAULT_LENGTH = 300;

interface Answer {
  prompt: Prompt;
  reply: Signal<Reply>;
}

export interface Exchange {
  asked: string;
  model: ModelInfo | null;
  sampling: Sampling;
  /** The model's own answer, then the one from before fine-tuning if they are being compared. */
  answers: Answer[];
}

export const typed = signal("");
export const instruction = signal("");
export const sampling = signal<Partial<Sampling>>({ temperature: 0.8 });
export const writing = signal<AbortController | null>(null);

/** null follows the model. */
export const chosenMode = signal<"complete" | "chat" | null>(null);
export const chatting = computed(() => (chosenMode.value ? chosenMode.value === "chat" : Boolean(model.value?.chats)));

export const wantsComparison = signal(false);
export const comparable = computed(() => model.value?.tuned || model.value?.adapters.some(({ attached }) => attached));

const completions = signal<Exchange[]>([]);
const chat = signal<Exchange[]>([]);
const list = () => (chatting.value ? chat : completions);
export const exchanges = computed(() => list().value);
export const latest = computed(() => exchanges.value.at(-1));

/** Whether the latest answer is this model's, and has not ended. */
export const unfinished = computed(
  () => latest.value?.model === model.value && latest.value.answers.some(({ reply }) => !reply.value.finished),
);

export function clear(): void {
  list().value = [];
}

function settings(seed: number | null): Sampling {
  const { temperature = 0, top_k = null, top_p = null } = sampling.value;
  return { max_tokens: 0, temperature, top_k, top_p, seed };
}

/** How the model is asked `text`, after these exchanges. */
export function promptFor(text: string, earlier = chat.value): Prompt {
  if (!chatting.value) return { text, chat: [], before: false };
  const messages: Message[] = instruction.value ? [{ role: "system", content: instruction.value }] : [];
  for (const { asked, answers } of earlier) {
    messages.push({ role: "user", content: asked }, { role: "assistant", content: answers[0].reply.value.text });
  }
  return { text: "", chat: [...messages, { role: "user", content: text }], before: false };
}

/** A seed is always chosen, so that a text written a token at a time can be explained afterwards. */
async function begin(asked: string, earlier: Exchange[], count?: number, seed?: number | null): Promise<void> {
  const [shown, prompt] = [list(), promptFor(asked, earlier)];
  const sides = wantsComparison.value && comparable.value ? [false, true] : [false];
  const exchange: Exchange = {
    asked,
    model: model.value,
    sampling: settings(seed ?? Math.floor(Math.random() * 1e6)),
    answers: sides.map((before) => ({
      prompt: { ...prompt, before },
      reply: signal({ text: "", ids: [], finished: false }),
    })),
  };
  const was = shown.value;
  shown.value = [...earlier, exchange];
  try {
    await extend(exchange, count);
  } catch (error) {
    if (exchange.answers[0].reply.value.ids.length === 0) shown.value = was;
    throw error;
  }
}

async function extend(exchange: Exchange, count = sampling.value.max_tokens ?? DEFAULT_LENGTH): Promise<void> {
  const controller = (writing.value = new AbortController());
  exchange.sampling = settings(exchange.sampling.seed);
  const stopListening = on("generate.Written", ({ text, ids, before }) => {
    const reply = exchange.answers[Number(before)]?.reply;
    if (reply) reply.value = { text: reply.value.text + text, ids: [...reply.value.ids, ...ids], finished: false };
  });
  const write = async ({ prompt, reply }: Answer) => {
    const { ids: drawn, finished } = reply.value;
    const request = { prompt, drawn, sampling: { ...exchange.sampling, max_tokens: drawn.length + count } };
    if (!finished) reply.value = await call("generate.write", request, controller.signal);
  };
  const outcomes = await Promise.allSettled(exchange.answers.map(write));
  stopListening();
  writing.value = null;
  for (const outcome of outcomes) if (outcome.status === "rejected" && !controller.signal.aborted) throw outcome.reason;
}

/** Asks what has been typed. A question that is refused goes back into the box. */
export async function ask(count?: number): Promise<void> {
  const asked = typed.value;
  if (!chatting.value) return begin(asked, [], count, sampling.value.seed);
  typed.value = "";
  try {
    await begin(asked, chat.value, count, sampling.value.seed);
  } catch (error) {
    typed.value ||= asked;
    throw error;
  }
}

export function oneToken(): Promise<void> {
  const same = typed.value === (chatting.value ? "" : latest.value?.asked);
  return same && unfinished.value ? extend(latest.value!, 1) : ask(1);
}

export const goOn = () => extend(latest.value!);

/** The latest question again, with other random numbers. */
export const retry = () => begin(latest.value!.asked, exchanges.value.slice(0, -1));
