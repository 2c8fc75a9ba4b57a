/** Moves into the workspace what release 0.1 stored. Nothing leaves its old place until it is safe in the new one. */
import type { DBSchema, IDBPDatabase, StoreNames } from "idb";
import type { Message } from "../../protocol/conversations.generated.ts";
import type { File as Loaded, ReadOptions } from "../../protocol/data.generated.ts";
import { keepEdit, showCode } from "../code.ts";
import { addConversations, conversations } from "../conversations.ts";
import { chosenText } from "../data.ts";
import { readAll, withDatabase } from "../database.ts";
import { inHand, training } from "../hand.ts";
import { currentNames } from "../link.ts";
import { either, having, instanceOf, number, oneOf, orNull, text } from "../shapes.ts";
import { recall, remember } from "../storage.ts";
import { trouble } from "./place.ts";
import { areConversations, areFiles, isText, keepText, models, RUN, runs, type Run } from "./records.ts";

interface Saves extends DBSchema {
  entries: {
    key: string;
    value: { id: string; time: number; name: string; step: number; bytes: number; running: boolean; edited: boolean };
  };
  checkpoints: { key: string; value: Uint8Array<ArrayBuffer> };
  texts: { key: string; value: { source: string | Loaded[]; options: ReadOptions; conversations: Message[][] | null } };
}

interface Runs extends DBSchema {
  runs: { key: string; value: Omit<Run, "time" | "loss"> & { began: number } };
}

const SAVES = ["entries", "checkpoints", "texts"] as const;
const LOSS_STEPS = 20; // as in Python's `History.loss`

const isEntry = having({ version: oneOf(1), id: text, time: number, name: text, step: number, bytes: number });
const isLearnt = having({ source: either(text, areFiles), conversations: orNull(areConversations) });
const isRun = having({ ...RUN, version: oneOf(1), id: text, began: number });

async function moveSaves(database: IDBPDatabase<Saves>): Promise<void> {
  const reloadedWith = recall<string>("sessionStorage", "save.1", text);
  const { records } = await readAll(database, "entries", isEntry);
  for (const { id, time, name, step, bytes, running, edited } of records.sort((a, b) => b.time - a.time)) {
    const [checkpoint, found] = await Promise.all([database.get("checkpoints", id), database.get("texts", id)]);
    if (!instanceOf(Uint8Array)(checkpoint)) continue;
    const learnt = isLearnt(found) ? found : undefined;
    const source = learnt && (typeof learnt.source === "string" ? learnt.source : await keepText(learnt.source));
    const both = source && { source, options: learnt.options };
    const read = both && isText(both) ? both : null;
    const story = {
      name,
      from: name,
      parent: null,
      turns: null,
      text: read,
      conversations: learnt?.conversations ?? null,
    };
    const facts = { step, bytes, source: "", edited: Boolean(edited), checksum: "", savedAs: name };
    await models.put({ id, time, origin: step ? "trained" : "opened", ...story, ...facts }, checkpoint);
    conversations.value ??= story.conversations;
    if (id === reloadedWith) {
      [inHand.value, training.value] = [id, running ? id : null];
      if (read) chosenText.value = read;
    }
    if (!trouble.peek()) for (const store of SAVES) await database.delete(store, id);
  }
  remember("sessionStorage", "save.1", null);
}

async function moveRuns(database: IDBPDatabase<Runs>): Promise<void> {
  for (const { began, ...run } of (await readAll(database, "runs", isRun)).records) {
    const late = run.losses.slice(-LOSS_STEPS).filter(Number.isFinite);
    const loss = late.length ? late.reduce((sum, each) => sum + each, 0) / late.length : null;
    await runs.put({ ...run, time: began, loss, facts: currentNames(run.facts) });
    if (!trouble.peek()) await database.delete("runs", run.id);
  }
}

function moveDrafts(): void {
  type Desk = { draft: string | null; shelved: string | null };
  const desk = recall<Desk>("sessionStorage", "code.1", having({ draft: orNull(text), shelved: orNull(text) }));
  if (desk?.shelved) keepEdit("code", desk.shelved);
  if (desk?.draft) showCode({ code: desk.draft });
  const written = recall<Message[][]>("sessionStorage", "conversations.1", areConversations);
  if (written) addConversations(written);
  if (!trouble.peek())
    for (const name of ["code.1", "conversations.1"] as const) remember("sessionStorage", name, null);
}

export async function moveReleased(): Promise<void> {
  moveDrafts();
  const names = await indexedDB.databases().then((all) => all.map(({ name }) => name));
  const move = <Schema>(
    name: string,
    stores: readonly StoreNames<Schema>[],
    job: (old: IDBPDatabase<Schema>) => Promise<void>,
  ) => names.includes(name) && withDatabase(name, stores, job);
  await move("chalklm-saves", SAVES, moveSaves);
  await move("chalklm-runs", ["runs"], moveRuns);
}
