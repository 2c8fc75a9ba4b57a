/** A list of records in the workspace's database, which every tab follows. Only `remove` takes one away. */
import { signal, type Signal } from "@preact/signals";
import type { DBSchema, IDBPDatabase } from "idb";
import { inOrder, newId, withDatabase } from "../database.ts";
import { having, number, oneOf, text, type Check } from "../shapes.ts";
import { writing } from "./drafts.ts";
import { askToPersist, noteTrouble, WORKSPACE } from "./place.ts";

const NAME = `chalklm-workspace-${WORKSPACE}`;
const STORES = ["entries", "contents"] as const;
const VERSION = 1;

type Key = [shelf: string, id: string];

interface Schema extends DBSchema {
  entries: { key: Key; value: unknown };
  contents: { key: Key; value: unknown };
}

export interface Entry {
  id: string;
  time: number;
}

const open = <T>(job: (database: IDBPDatabase<Schema>) => Promise<T>) => withDatabase(NAME, STORES, job);

/** An entry is small, and is always at hand. Its content is large, and is read when it is needed. */
export class Shelf<Item extends Entry, Content = never> {
  /** Newest first. */
  readonly entries = signal<Item[]>([]);
  /** The ids of those that are damaged or from a later release. */
  readonly unreadable = signal<string[]>([]);
  /** Settles when `entries` has first been read. */
  readonly ready: Promise<void>;
  /** What the browser would not take. It lasts as long as the page, and is offered again when room is made. */
  private readonly unstored = new Map<string, { entry: Item; content?: Content }>();
  private readonly inTurn = inOrder();
  /** Names the last change, which is how other tabs hear of it. */
  private readonly lastChange: Signal<string>;
  private ownChange = "";
  private readonly sound: (value: unknown) => value is Item;
  private static readonly all = new Set<{ retry(): Promise<void> }>();

  constructor(
    private readonly name: string,
    fields: Record<string, Check>,
    private readonly soundContent: Check = () => false,
  ) {
    this.sound = having({ ...fields, version: oneOf(VERSION), id: text, time: number }) as typeof this.sound;
    this.lastChange = writing(`${name}-changed`, "", text);
    this.ownChange = this.lastChange.peek();
    this.lastChange.subscribe((last) => last !== this.ownChange && this.load());
    this.ready = this.load();
    Shelf.all.add(this);
  }

  find(id: string | null | undefined): Item | undefined {
    return this.entries.value.find((entry) => entry.id === id);
  }

  /** Undefined if it has been deleted, or is damaged. */
  content(id: string): Promise<Content | undefined> {
    return this.inTurn(async () => {
      const found =
        this.unstored.get(id)?.content ??
        (await open((database) => database.get("contents", [this.name, id])).catch(() => undefined));
      return this.soundContent(found) ? (found as Content) : undefined;
    });
  }

  put(entry: Item, content?: Content): Promise<Item | undefined> {
    return this.revise(entry.id, () => entry, content);
  }

  change(id: string, some: Partial<Item>): Promise<Item | undefined> {
    return this.revise(id, (stored) => stored && { ...stored, ...some });
  }

  /**
   * Stores what `make` makes of the entry as it is stored now, with no other tab's write in between, and gives it.
   * The entry and its content change together or not at all.
   */
  revise(id: string, make: (stored?: Item) => Item | undefined, content?: Content): Promise<Item | undefined> {
    const made = (stored: unknown) => {
      const entry = make(this.sound(stored) ? stored : undefined);
      return entry && { ...entry, version: VERSION };
    };
    return this.inTurn(async () => {
      const waiting = this.unstored.get(id);
      content ??= waiting?.content;
      const write = async (database: IDBPDatabase<Schema>) => {
        const changing = database.transaction(STORES, "readwrite");
        const put = async () => {
          const entry = made(waiting?.entry ?? (await changing.objectStore("entries").get([this.name, id])));
          if (entry) await changing.objectStore("entries").put(entry, [this.name, entry.id]);
          if (entry && content) await changing.objectStore("contents").put(content, [this.name, entry.id]);
          return entry;
        };
        return (await Promise.all([put(), changing.done]))[0];
      };
      let failure: unknown = null;
      const entry = await open(write).catch((error) => ((failure = error), made(this.find(id))));
      if (!entry) return;
      if (failure) this.unstored.set(entry.id, { entry, content });
      else this.unstored.delete(entry.id);
      this.announce(entry.id, entry, failure);
      if (content) askToPersist();
      return entry;
    });
  }

  async remove(id: string): Promise<void> {
    await this.inTurn(async () => {
      await open((database) => {
        const deleting = database.transaction(STORES, "readwrite");
        return Promise.all([
          ...STORES.map((name) => deleting.objectStore(name).delete([this.name, id])),
          deleting.done,
        ]);
      }).catch((error) => {
        if (!this.unstored.has(id)) throw error;
      });
      this.unstored.delete(id);
      this.announce(id, null, null);
    });
    for (const shelf of Shelf.all) await shelf.retry();
  }

  isStored(id: string | null): boolean {
    return this.find(id) !== undefined && !this.unstored.has(id!);
  }

  async retry(): Promise<void> {
    for (const id of [...this.unstored.keys()]) await this.change(id, {});
  }

  private announce(id: string, entry: Item | null, failure: unknown): void {
    this.list([...(entry ? [entry] : []), ...this.entries.peek().filter((other) => other.id !== id)]);
    this.unreadable.value = this.unreadable.peek().filter((other) => other !== id);
    noteTrouble(`${this.name} ${id}`, failure);
    this.lastChange.value = this.ownChange = newId();
  }

  private list(entries: Item[]): void {
    this.entries.value = entries.sort((a, b) => b.time - a.time);
  }

  /** Storage that cannot be read holds nothing. The first write will report it. */
  private load(): Promise<void> {
    const read = async (database: IDBPDatabase<Schema>) => {
      const range = IDBKeyRange.bound([this.name], [this.name, []]);
      const { store } = database.transaction("entries");
      const [keys, all] = await Promise.all([store.getAllKeys(range), store.getAll(range)]);
      const waiting = [...this.unstored.values()].map(({ entry }) => entry);
      this.list([...waiting, ...all.filter(this.sound).filter(({ id }) => !this.unstored.has(id))]);
      this.unreadable.value = keys.filter((_, n) => !this.sound(all[n])).map(([, id]) => id);
    };
    return this.inTurn(() => open(read).catch(() => {}));
  }
}
