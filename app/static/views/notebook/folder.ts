/** The files that a cell can open: those that are kept for notebooks, and the page's texts. */
import { computed } from "@preact/signals";
import type { File as Loaded } from "../../protocol/data.generated.ts";
import { contentOf, datasets, DETECTED, listDatasets, materialOf, MAX_BYTES } from "../../store/data.ts";
import { readFile } from "../../store/files.ts";
import { keptFiles } from "../../store/workspace/notebooks.ts";
import { texts } from "../../store/workspace/records.ts";
import type { Connection } from "../../worker/connection.ts";

export interface Offered {
  name: string;
  bytes: number;
  /** It differs whenever the content does. */
  edition: string;
  /** Whether it is one of the page's texts, which a worker gets only once its code names them. */
  text: boolean;
  read(): Promise<Loaded["content"] | undefined>;
}

/** A file hides a text of the same name. */
export const offered = computed(() => {
  const kept = keptFiles.entries.value.map(({ id, bytes, time }) => ({
    ...{ name: id, bytes, edition: `${time}`, text: false },
    read: () => keptFiles.content(id),
  }));
  const own = texts.entries.value.map((text) => ({
    ...{ name: /\.\w+$/.test(text.name) ? text.name : `${text.name}.txt`, bytes: text.bytes, edition: text.id },
    read: async () => new Uint8Array(await new Blob((await contentOf(text)).map((file) => file.content)).arrayBuffer()),
  }));
  const listed = datasets.value
    .filter(({ file }) => file)
    .map(({ name, file, bytes }) => ({
      ...{ name: file, bytes, edition: name },
      read: async () => ((await materialOf(name, DETECTED)).text as Loaded[])[0].content,
    }));
  const all: Offered[] = [...kept, ...[...own, ...listed].map((each) => ({ ...each, text: true }))];
  return all.filter(({ name }, place) => all.findIndex((other) => other.name === name) === place);
});

async function keep({ name, content }: Loaded): Promise<string> {
  const { time } = (await keptFiles.put({ id: name, time: Date.now(), bytes: content.length }, content))!;
  return `${time}`;
}

export async function addFiles(files: File[]): Promise<void> {
  for (const file of files) await keep(await readFile(file, MAX_BYTES));
}

/** What one worker has been given. */
export class Folder {
  private readonly editions = new Map<string, string>();

  constructor(private readonly call: Connection["call"]) {}

  async fillFor(source: string): Promise<void> {
    const named = (name: string) => source.includes(name.replace(/\.\w+$/, ""));
    await Promise.all([keptFiles.ready, texts.ready]);
    if (datasets.peek().every(({ file }) => !file)) await listDatasets();
    const all = offered.peek();
    const removed = [...this.editions.keys()].filter((name) => !all.some((each) => each.name === name));
    if (removed.length) await this.call("notebook.place", { files: [], removed });
    for (const name of removed) this.editions.delete(name);
    for (const { name, edition, text, read } of all) {
      if (this.editions.get(name) === edition || (text && !this.editions.has(name) && !named(name))) continue;
      const content = await read();
      if (content) await this.call("notebook.place", { files: [{ name, content }], removed: [] });
      this.editions.set(name, edition);
    }
  }

  /** The worker may be running anyone's code, so the limits are held here too. */
  async keepWritten(files: Loaded[]): Promise<void> {
    for (const { name, content } of files.slice(0, 100)) {
      if (typeof name !== "string" || !(content instanceof Uint8Array) || content.length > MAX_BYTES) continue;
      this.editions.set(name, await keep({ name, content }));
    }
  }
}
