/**
 * Which of My models is in hand, and saving it there whenever it changes.
 *
 * Python tells runs apart by their ids, but it is the page that says where each is stored. Two copies of one file can
 * then go separate ways, and edited code, which can say anything, reaches no model that its worker has not held.
 */
import { batch, computed, signal } from "@preact/signals";
import type { Address, Files } from "../protocol/library.generated.ts";
import { WRITTEN } from "../protocol/settings.generated.ts";
import { t } from "../strings/recovery.ts";
import { isEdited } from "./code.ts";
import { chosenText, dataReady, materialOf, sameText } from "./data.ts";
import { inOrder, newId } from "./database.ts";
import { deviceReady } from "./device.ts";
import { model } from "./model.ts";
import { Problem, report } from "./notices.ts";
import { showing } from "./opening.ts";
import { call, callClean, on, onStart, pythonState, ranCode, startPython } from "./python.ts";
import { addressOf, chosenBits, isReady, REPOSITORIES } from "./ready.ts";
import { orNull, text } from "./shapes.ts";
import { choice } from "./workspace/drafts.ts";
import { models, unusedName, type Base, type Bits, type Model, type Story } from "./workspace/records.ts";

/** A model that this worker holds or has held. */
interface Held {
  /** Its id in My models, or a ready model's name. */
  id: string;
  story: Story;
  /** The checksum that this tab last stored or read there, and that of the model when it was last looked at. */
  stored: string | null;
  seen: string | null;
}

/** The id of the model that a reload brings back, and the same again if it was training. */
export const inHand = choice<string | null>("model", null, orNull(text));
export const training = choice<string | null>("training", null, orNull(text));

const held = signal<Held | null>(null);
export const modelId = computed(() => held.value?.id ?? null);
export const story = computed(() => held.value?.story ?? null);
export const modelName = computed(() => models.find(modelId.value)?.name ?? story.value?.name ?? "");
export const tooLarge = signal(false);
/** Whether the model may have changed since it was saved. */
export const unsaved = signal(false);

/** By the id of each one's run. */
const known = new Map<string, Held>();
/** The files of the large models that this worker has opened, by Python's name for each. */
const bases = new Map<string, Base>();
let expected: Partial<Story> | null = null;
/** Saving and opening take turns, so no model is put down unsaved. */
export const inTurn = inOrder();

function hold(now: Held): void {
  known.set(model.peek()!.id, now);
  batch(() => {
    held.value = now;
    if (now.stored !== null || isReady(now.id)) inHand.value = now.id;
  });
}

function fresh(some: Partial<Story>, id = newId()): Held {
  const name = isReady(id) ? id : unusedName(some.name ?? String(model.peek()!.name), models);
  const blank = { origin: "opened", from: "", parent: null, text: null, conversations: null, turns: null } as const;
  return { id, story: { ...blank, ...some, name }, stored: null, seen: null };
}

on("model.ModelInfo", ({ id, text }) => {
  const arriving = expected && !known.has(id) ? fresh(expected) : null;
  if (arriving) expected = null;
  const now = arriving ?? known.get(id) ?? held.peek();
  // Merging or deleting an adapter can leave a model with no run, and so with no text.
  if (now) hold(text ? now : { ...now, story: { ...now.story, text: null, conversations: null, turns: null } });
  void save();
});

onStart(async () => {
  known.clear();
  bases.clear();
  batch(() => ([held.value, tooLarge.value, unsaved.value] = [null, false, false]));
});

export function retell(some: Partial<Story>): void {
  const now = held.peek();
  if (now) hold({ ...now, story: { ...now.story, ...some } });
}

async function snapshot() {
  const taken = await call("workspace.snapshot", { name: modelName.peek() });
  const content = taken.content instanceof Uint8Array ? taken.content : null;
  return {
    run: taken.id,
    step: Number(taken.step),
    checksum: String(taken.checksum),
    content,
    base: String(taken.base),
  };
}

async function saveNow(): Promise<void> {
  const [info, name] = [model.peek(), modelName.peek()];
  if (!info || !held.peek() || pythonState.peek() !== "ready") return;
  const taken = await snapshot();
  const { run, step, checksum } = taken;
  const base = bases.get(taken.base);
  const content = taken.base && !base ? null : taken.content;
  const was = known.get(info.id);
  if (run !== info.id || !was) return; // another has come into hand, and has asked for a save of its own
  tooLarge.value = !content && !isReady(was.id);
  if (tooLarge.peek()) inHand.value = null;
  if (!content || checksum === was.seen) return;
  const edited = isEdited(info) || Boolean(info.tuning?.loop || info.tuning?.reward);
  const facts = { step, bytes: content.length, source: String(info.source), edited, checksum };
  const revise = (stored?: Model): Model => {
    // A ready model stays as it came, and so does one that another tab has taken further meanwhile.
    const apart = isReady(was.id) || (stored !== undefined && stored.checksum !== was.stored);
    const [id, now] = apart ? [newId(), unusedName(name, models)] : [was.id, stored?.name ?? name];
    return {
      ...was.story,
      ...facts,
      base,
      private: Boolean(info.private),
      id,
      name: now,
      savedAs: name,
      time: Date.now(),
    };
  };
  const saved = (await models.revise(was.id, revise, content))!;
  const now = {
    id: saved.id,
    story: { ...(known.get(run) ?? was).story, name: saved.name },
    stored: checksum,
    seen: checksum,
  };
  if (model.peek()?.id === run) hold(now);
  else if (known.has(run)) known.set(run, now);
}

let waiting: Promise<unknown> | null = null;

/** Saves the model in hand if it has changed, after any save that is under way. */
export function save(): Promise<unknown> {
  unsaved.value = true;
  return (waiting ??= inTurn(async () => {
    waiting = null;
    await report(saveNow);
    unsaved.value = waiting !== null;
  }));
}

/** Runs a command that makes a new model, and says what it will be. */
export async function making<T>(some: Partial<Story>, command: () => Promise<T>): Promise<T> {
  expected = some;
  return command().finally(() => (expected = null));
}

/** What a model is opened from. `address` is that of the last source. */
export interface Brought {
  sources: Files[];
  address?: Address;
  bits: Bits;
}

/** A large model is saved as its changes, so its own files must be kept. */
async function keepBase(base: string, { sources: [{ name, files }, another], address, bits }: Brought): Promise<void> {
  if (!base || another) return;
  const { keep, placeFor } = await import("./downloads.ts");
  const place = placeFor(name, base.split(" ")[0], address);
  bases.set(base, { address: place, bits });
  await keep({ address: place, files: files as Record<string, Blob> });
}

/**
 * Runs a command that opens a file or a ready model. It gives nothing unless it needs something more. A file that is
 * already in My models becomes that one.
 */
export function bringing<Need>(brought: Brought, command: () => Promise<Need | null>, ready = false) {
  const from = brought.sources[0].name;
  return inTurn(async (): Promise<Need | null> => {
    const need = await command();
    if (need) return need;
    const now = fresh({ from }, ready ? from : undefined);
    hold(now);
    const { checksum, base } = await snapshot();
    await keepBase(base, brought);
    const alike = ready || !checksum ? [] : models.entries.peek().filter((other) => other.checksum === checksum);
    const twin = alike.find((other) => other.from === from || other.name === model.peek()!.name);
    if (twin) await resume(twin);
    else if (ready) hold({ ...now, seen: checksum });
    else await saveNow();
    return null;
  });
}

/** A run cannot be measured or taken further without its text. If that is gone, the user can choose it again. */
async function resume(entry: Model): Promise<void> {
  const written = model.peek()!.source === WRITTEN;
  const [text, conversations] = written ? [null, entry.conversations] : [entry.text, null];
  hold({ id: entry.id, story: { ...entry, text, conversations }, stored: entry.checksum, seen: null });
  const giveText = async () => {
    await Promise.all([deviceReady(), dataReady().catch(() => {})]);
    const apart = text && !sameText(text, chosenText.peek());
    const own = apart ? await materialOf(text.source, text.options) : {};
    await call("workspace.give_text", { ...own, conversations });
  };
  if (!model.peek()!.text?.fingerprint) retell({ text: null });
  else if (text || conversations) await giveText().catch(() => retell({ text: null, conversations: null }));
  const { checksum } = await snapshot();
  hold({ ...held.peek()!, seen: checksum });
}

export async function checkpointOf(id: string): Promise<[Model, Uint8Array<ArrayBuffer>]> {
  const content = await models.content(id);
  const entry = models.find(id);
  if (!entry || !content) throw new Problem(t(entry || models.unreadable.peek().includes(id) ? "damaged" : "gone"));
  return [entry, content];
}

/** Puts one of My models, or a ready one, in hand. Unless it is this worker's `own`, the worker must be clean. */
export async function takeUp(id: string, own: boolean): Promise<void> {
  const open = own ? call : callClean;
  if (isReady(id)) {
    const [address, bits] = [await addressOf(id), id in REPOSITORIES ? chosenBits.peek() : null];
    return withFiles({ address, bits }, async ([{ files }], signal) => {
      const sources = [{ name: id, files }];
      await bringing({ sources, address, bits }, () => open("library.open", { sources, bits }, signal), true);
    });
  }
  await inTurn(async () => {
    const [entry, content] = await checkpointOf(id);
    const { name, base } = entry;
    const saved = new Blob([content]);
    const bringBack = async (sources: Files[], signal?: AbortSignal) => {
      const request = { sources, bits: base?.bits ?? null, changes: base ? saved : null };
      if (await open("library.open", request, signal)) {
        // Its code was written or agreed to in this browser, so it runs unasked, but not where another model has been.
        if (known.size) await startPython();
        ranCode.value = true;
        await call("library.open", { ...request, run_code: true });
      }
      if (base) await keepBase((await snapshot()).base, { sources, ...base });
    };
    await (base ? withFiles(base, bringBack) : bringBack([{ name, files: { [`${id}.zip`]: saved } }]));
    await resume(entry);
  });
}

/** They are downloaded again only if the browser no longer has them. */
function withFiles(
  { address, bits }: Base,
  job: (sources: Files[], signal: AbortSignal) => Promise<void>,
): Promise<void> {
  return showing(address.name, async (shown) => {
    const { files } = await (await import("./downloads.ts")).download(address, bits, shown);
    shown.show({});
    await job([{ name: address.name, files }], shown.signal);
  });
}

/** For when Python holds no model any more. */
export function letGo(): void {
  batch(() => ([model.value, held.value, inHand.value, tooLarge.value] = [null, null, null, false]));
}

/** One that has been deleted is stored again if this worker brings it back, as undoing a fine-tuning does. */
export function unstore(id: string): void {
  for (const [run, each] of known) if (each.id === id) known.set(run, { ...each, stored: null, seen: null });
}
