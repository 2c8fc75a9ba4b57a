/** What each model was asked and what it wrote. */
import { computed, effect, signal, type Signal } from "@preact/signals";
import type { Message } from "../../protocol/conversations.generated.ts";
import type { Prompt, Reply } from "../../protocol/talk.generated.ts";
import type { Sampling } from "../../protocol/shared.generated.ts";
import { newId } from "../../store/database.ts";
import { modelId } from "../../store/hand.ts";
import { model } from "../../store/model.ts";
import { report } from "../../store/notices.ts";
import { call, on } from "../../store/python.ts";
import { flag, having, number, orNull, recordOf, text } from "../../store/shapes.ts";
import { choice, writing as kept } from "../../store/workspace/drafts.ts";
import { said, type Said } from "../../store/workspace/records.ts";

export const DEFAULT_LENGTH = 300;

interface Answer {
  prompt: Prompt;
  reply: Signal<Reply>;
}

export interface Exchange extends Omit<Said, "answers"> {
  answers: Answer[];
}

export const typed = kept("prompt", "", text);
export const instruction = kept("instruction", "", text);
export const sampling = choice<Partial<Sampling>>("sampling", { temperature: 0.8 }, recordOf(orNull(number)));
export const writing = signal<AbortController | null>(null);

/** It holds only for the model that it was chosen for. */
const chosenMode = choice<{ model: string | null; chat: boolean } | null>(
  "mode",
  null,
  orNull(having({ model: orNull(text), chat: flag })),
);
export const chatting = computed(() =>
  chosenMode.value?.model === modelId.value ? chosenMode.value.chat : Boolean(model.value?.chats),
);

/** With null, it follows the model. */
export function chooseMode(chat: boolean | null): void {
  chosenMode.value = chat === null ? null : { model: modelId.peek(), chat };
}

export const wantsComparison = choice("before-and-after", false, flag);
const adapter = computed(() => model.value?.adapters.find(({ attached }) => attached)?.name ?? null);
export const comparable = computed(() => model.value?.tuned || adapter.value !== null);

/** Those of the model in hand, oldest first. */
const all = signal<Exchange[]>([]);
const chat = computed(() => all.value.filter((exchange) => exchange.chat));
export const exchanges = computed(() =>
  chatting.value ? chat.value : all.value.filter(({ chat }) => !chat).slice(-1),
);
export const latest = computed(() => exchanges.value.at(-1));
/** The latest, if the model would still answer as it did then. */
export const current = computed(() => {
  const before = latest.value?.answers.some(({ prompt }) => prompt.before);
  return latest.value?.adapter === adapter.value && (!before || comparable.value) ? latest.value : undefined;
});
export const unfinished = computed(() => current.value?.answers.some(({ reply }) => !reply.value.finished));

const listed = signal(false);
void said.ready.then(() => (listed.value = true));

effect(() => {
  const id = listed.value && modelId.value;
  const stored = said.entries.peek().filter(({ model }) => model === id);
  writing.peek()?.abort();
  all.value = stored
    .map((each) => ({ ...each, answers: each.answers.map(({ prompt, reply }) => ({ prompt, reply: signal(reply) })) }))
    .reverse();
});

const keep = ({ answers, ...exchange }: Exchange) =>
  said.put({ ...exchange, answers: answers.map(({ prompt, reply }) => ({ prompt, reply: reply.peek() })) });

function forget(some: Exchange[]): void {
  for (const { id } of some) void report(() => said.remove(id));
}

export function clear(): void {
  forget(all.value.filter(({ chat }) => chat === chatting.value));
  all.value = all.value.filter(({ chat }) => chat !== chatting.value);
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
  const prompt = promptFor(asked, earlier);
  const sides = wantsComparison.value && comparable.value ? [false, true] : [false];
  const exchange: Exchange = {
    asked,
    ...{ id: newId(), time: Date.now(), model: modelId.value!, chat: chatting.value, adapter: adapter.value },
    sampling: settings(seed ?? Math.floor(Math.random() * 1e6)),
    answers: sides.map((before) => ({
      prompt: { ...prompt, before },
      reply: signal({ text: "", ids: [], finished: false, unread: 0 }),
    })),
  };
  const was = all.value;
  const staying = was.filter((other) => other.chat !== exchange.chat || earlier.includes(other));
  all.value = [...staying, exchange];
  try {
    await extend(exchange, count);
    forget(was.filter((other) => !staying.includes(other)));
  } catch (error) {
    if (exchange.answers[0].reply.value.ids.length === 0 && all.value.includes(exchange)) all.value = was;
    throw error;
  }
}

async function extend(exchange: Exchange, count = sampling.value.max_tokens ?? DEFAULT_LENGTH): Promise<void> {
  const controller = (writing.value = new AbortController());
  exchange.sampling = settings(exchange.sampling.seed);
  const stopListening = on("talk.Written", ({ text, ids, before }) => {
    const reply = exchange.answers[Number(before)]?.reply;
    if (reply) reply.value = { ...reply.value, text: reply.value.text + text, ids: [...reply.value.ids, ...ids] };
  });
  const write = async ({ prompt, reply }: Answer) => {
    const { ids: drawn, finished } = reply.value;
    const request = { prompt, drawn, sampling: { ...exchange.sampling, max_tokens: drawn.length + count } };
    if (!finished) reply.value = await call("talk.write", request, controller.signal);
  };
  const outcomes = await Promise.allSettled(exchange.answers.map(write));
  stopListening();
  if (exchange.answers[0].reply.value.ids.length || outcomes[0].status === "fulfilled") await keep(exchange);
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
