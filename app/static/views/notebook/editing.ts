/** Choosing, adding and moving cells, and Jupyter's keys for all that. */
import { signal } from "@preact/signals";
import { newId } from "../../store/database.ts";
import { attempt } from "../../store/notices.ts";
import type { Cell } from "../../store/workspace/notebooks.ts";
import { t } from "../../strings/notebook.ts";
import { book, cells, change, changeCell } from "./book.ts";
import { newCell } from "./formats.ts";
import { interrupt, restart, runCells } from "./running.ts";

const DOUBLE_MS = 1000;

/** The cell that is chosen, and whether the keys go to its editor. Each new value asks for the focus. */
export const focus = signal<{ id: string; editing: boolean } | null>(null);
/** The Markdown cells that show their source. */
export const unfolded = signal<string[]>([]);
/** Of the open notebook, the latest last. */
export const deleted = signal<{ cell: Cell; place: number }[]>([]);
let copied: Cell | null = null;

let openId: string | undefined;
book.subscribe((now) => now?.id !== openId && ([openId, deleted.value] = [now?.id, []]));

const placeOf = (id: string) => cells.peek().findIndex((cell) => cell.id === id);
const splice = (place: number, count: number, ...added: Cell[]) =>
  change({ cells: cells.peek().toSpliced(place, count, ...added) });

export function choose(id: string | undefined, editing = false): void {
  if (!id) return;
  if (editing) unfolded.value = [...new Set([...unfolded.peek(), id])];
  focus.value = { id, editing };
}

export function insert(place: number, cell = newCell(), editing = true): void {
  splice(place, 0, cell);
  choose(cell.id, editing);
}

export function remove(id: string): void {
  const place = placeOf(id);
  deleted.value = [...deleted.peek(), { cell: cells.peek()[place], place }];
  splice(place, 1, ...(cells.peek().length === 1 ? [newCell()] : []));
  choose((cells.peek()[place] ?? cells.peek().at(-1)).id);
}

export function undelete(): void {
  const last = deleted.peek().at(-1);
  deleted.value = deleted.peek().slice(0, -1);
  if (last) insert(last.place, last.cell, false);
}

export function move(id: string, by: number): void {
  const place = placeOf(id);
  if (!cells.peek()[place + by]) return;
  change({
    cells: cells
      .peek()
      .toSpliced(place, 1)
      .toSpliced(place + by, 0, cells.peek()[place]),
  });
  choose(id);
}

export function retype(id: string, type: Cell["type"]): void {
  if (cells.peek()[placeOf(id)].type === type) return;
  changeCell(id, { type, outputs: [], count: null });
  unfolded.value = [...unfolded.peek(), id];
}

export function split(id: string, at: number): void {
  const { source, type } = cells.peek()[placeOf(id)];
  changeCell(id, { source: source.slice(0, at).trimEnd() });
  insert(placeOf(id) + 1, newCell(source.slice(at).replace(/^\n+/, ""), type));
}

function merge(id: string): void {
  const [first, second] = cells.peek().slice(placeOf(id));
  if (second)
    splice(placeOf(id), 2, { ...first, source: `${first.source}\n\n${second.source}`, outputs: [], count: null });
}

export function run(id: string, then: "stay" | "next" | "insert"): void {
  unfolded.value = unfolded.peek().filter((other) => other !== id);
  void runCells([id]);
  const next = cells.peek()[placeOf(id) + 1];
  if (then === "insert" || (then === "next" && !next)) insert(placeOf(id) + 1);
  else choose(then === "next" ? next.id : id);
}

const neighbour = (by: number) => (id: string) => choose(cells.peek()[placeOf(id) + by]?.id);
const copy = (id: string) => (copied = cells.peek()[placeOf(id)]);

/** For a cell that is chosen and not being edited. */
const KEYS: Partial<Record<string, (id: string) => unknown>> = {
  Enter: (id) => choose(id, true),
  "Shift+Enter": (id) => run(id, "next"),
  "Mod+Enter": (id) => run(id, "stay"),
  "Alt+Enter": (id) => run(id, "insert"),
  ArrowUp: neighbour(-1),
  k: neighbour(-1),
  ArrowDown: neighbour(1),
  j: neighbour(1),
  a: (id) => insert(placeOf(id), newCell(), false),
  b: (id) => insert(placeOf(id) + 1, newCell(), false),
  m: (id) => retype(id, "markdown"),
  y: (id) => retype(id, "code"),
  c: copy,
  x: (id) => copy(id) && remove(id),
  v: (id) => copied && insert(placeOf(id) + 1, { ...copied, id: newId() }, false),
  z: undelete,
  "Shift+m": merge,
  "d d": remove,
  "i i": interrupt,
  "0 0": () => confirm(t("sureRestart")) && attempt(restart),
};

let last = { name: "", time: 0 };

export function onCellKey(id: string, event: KeyboardEvent): void {
  if (event.target !== event.currentTarget) return;
  const { key, ctrlKey, metaKey, altKey, shiftKey, timeStamp } = event;
  const held = [(ctrlKey || metaKey) && "Mod", altKey && "Alt", shiftKey && "Shift"].filter(Boolean);
  const name = [...held, key.length === 1 ? key.toLowerCase() : key].join("+");
  const twice = last.name === name && timeStamp - last.time < DOUBLE_MS;
  const action = KEYS[name] ?? (twice && KEYS[`${name} ${name}`]);
  last = { name: action ? "" : name, time: timeStamp };
  if (!action) return;
  event.preventDefault();
  action(id);
}
