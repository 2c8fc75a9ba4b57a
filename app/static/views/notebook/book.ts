/** The notebook that is open. Each change is stored as it is made. */
import { batch, computed, signal } from "@preact/signals";
import { inOrder, newId } from "../../store/database.ts";
import { Problem, report } from "../../store/notices.ts";
import { orNull, text } from "../../store/shapes.ts";
import { choice } from "../../store/workspace/drafts.ts";
import { notebooks, type Cell, type Content, type Notebook } from "../../store/workspace/notebooks.ts";
import { LONGEST_NAME, unusedName } from "../../store/workspace/records.ts";
import { t } from "../../strings/notebook.ts";
import { newCell } from "./formats.ts";

const OUTPUT_SAVE_MS = 1000;

/** Its `time` is that of the stored copy which it grew from, or 0 if there is none yet. */
type Book = Notebook & Content;

const blank = (): Book => ({
  ...{ id: newId(), time: 0, name: unusedName(t("untitled"), notebooks), foreign: false, origin: null },
  cells: [newCell()],
});

const openId = choice<string | null>("notebook", null, orNull(text));
export const book = signal<Book | null>(null);
export const cells = computed(() => book.value?.cells ?? []);
/** The ids of the cell that is running, and then of those that wait. */
export const queue = signal<string[]>([]);
/** Opening and saving take turns, so no notebook is put down unsaved. */
export const inTurn = inOrder();

let [unsaved, timer] = [false, 0];

async function saveNow(): Promise<void> {
  if (!unsaved) return;
  unsaved = false;
  const { cells, metadata, ...mine } = book.peek()!;
  const revise = (stored?: Notebook): Notebook => {
    const apart = stored !== undefined && stored.time !== mine.time; // another tab has changed it meanwhile
    const copy = apart && { id: newId(), name: unusedName(mine.name, notebooks) };
    return { ...mine, ...copy, time: Math.max(Date.now(), mine.time + 1) };
  };
  const { id, time, name } = (await notebooks.revise(mine.id, revise, { cells, metadata }))!;
  book.value = { ...book.peek()!, id, time, ...(id !== mine.id && { name }) };
  openId.value = id;
}

/** What a cell prints comes too fast to be stored at once, and is stored `later`. */
export function change(some: Partial<Book>, later = false): void {
  book.value = { ...book.peek()!, ...some };
  unsaved = true;
  const save = () => ((timer = 0), report(() => inTurn(saveNow)));
  if (!later) void save();
  else timer ||= window.setTimeout(save, OUTPUT_SAVE_MS);
}

export function changeCell(id: string, some: Partial<Cell>, later = false): void {
  change({ cells: cells.peek().map((cell) => (cell.id === id ? { ...cell, ...some } : cell)) }, later);
}

async function stored(id: string): Promise<Book> {
  const [content, entry] = [await notebooks.content(id), notebooks.find(id)];
  if (!content || !entry) throw new Problem(t("gone"));
  return { ...entry, ...content };
}

function turnTo(next: () => Promise<Book> | Book, keep = false): Promise<void> {
  return inTurn(async () => {
    await notebooks.ready;
    const opened = await next();
    if (queue.peek().length) throw new Problem(t("stillRunning"));
    while (unsaved) await saveNow();
    batch(() => ([book.value, openId.value, unsaved] = [opened, opened.id, keep]));
    await saveNow();
  });
}

export const openNew = () => turnTo(blank);
export const openStored = (id: string) => turnTo(() => stored(id));

export function openContent(name: string, read: () => Promise<Content>, about: Partial<Notebook>): Promise<void> {
  const made = async () => {
    const { cells, metadata } = await read();
    const unused = unusedName(name.slice(0, LONGEST_NAME), notebooks);
    return { ...blank(), ...about, name: unused, metadata, ...(cells.length > 0 && { cells }) };
  };
  return turnTo(made, true);
}

/** The copy that was made before, if there is one. */
export async function openCopy(name: string, read: () => Promise<Content>, about: Partial<Notebook>): Promise<void> {
  await notebooks.ready;
  const copy = notebooks.entries.peek().find(({ origin }) => origin === about.origin);
  await (copy ? openStored(copy.id) : openContent(name, read, about));
}

export function deleteOpen(): Promise<void> {
  return turnTo(async () => {
    if (queue.peek().length) throw new Problem(t("stillRunning"));
    unsaved = false;
    await notebooks.remove(book.peek()!.id);
    const [next] = notebooks.entries.peek();
    return next ? stored(next.id).catch(blank) : blank();
  });
}

void turnTo(() => stored(openId.peek() ?? "").catch(blank));

// What another tab stores appears here, unless this one has changes of its own.
notebooks.entries.subscribe(() =>
  inTurn(async () => {
    const [mine, theirs] = [book.peek(), notebooks.find(book.peek()?.id)];
    if (!mine || !theirs || theirs.time <= mine.time) return;
    const newer = await stored(mine.id).catch(() => mine);
    if (!unsaved && !queue.peek().length) book.value = newer;
  }),
);
