/** The text to learn from. */
import { batch, computed, signal } from "@preact/signals";
import type { DataSummary, ReadOptions } from "../protocol/data.generated.ts";
import { formatBytes } from "../strings/catalogue.ts";
import { t } from "../strings/data.ts";
import type { Dataset as Listed } from "./api.generated.ts";
import { client } from "./api.ts";
import { readFile } from "./files.ts";
import { link } from "./link.ts";
import { Problem } from "./notices.ts";
import { call, on, onStart } from "./python.ts";
import { ownToken, request, serverFound } from "./server.ts";

/** Python's own limit, repeated here so that a file past it is never opened. */
export const MAX_BYTES = 100e6;
const DETECTED: ReadOptions = { encoding: null, column: null, header: null, lines: null };
const TASKS = [
  ["addition", "47+38=85"],
  ["reversing", "chalk=klahc"],
  ["sorting", "90210=00129"],
  ["brackets", "([]{<=>})"],
] as const;

export interface Dataset extends Listed {
  /** Only a generated task has one, and it has no file. */
  example?: string;
}

/** A listed dataset, by name, or the user's own files. */
export type Source = string | File[];

const stored = signal<Dataset[]>([]);
export const datasets = computed<Dataset[]>(() => [
  ...stored.value,
  ...TASKS.filter(([task]) => !stored.value.some(({ name }) => name === task)).map(([name, example]) => ({
    name,
    example,
    title: t(name),
    credit: "",
    file: "",
    bytes: 0,
    url: "",
    purpose: null,
  })),
]);
export const source = signal<Source>(link.get("dataset") ?? "moby-dick");
/** How `source` is read. */
export const readOptions = signal(DETECTED);
/** What Python has read. It is null until a text has been read. */
export const summary = signal<DataSummary | null>(null);
export const reading = signal(false);
/** Files that were refused until the user says which column holds their text. */
export const columnWanted = signal<{ source: Source; options: ReadOptions; columns: string[] } | null>(null);

async function fetchList(): Promise<void> {
  const starters = async (): Promise<Dataset[]> => (await request("datasets.json")).json();
  const served = () => client(ownToken).list<Dataset>("datasets");
  stored.value = await ((await serverFound) ? served().catch(starters) : starters());
}

let listed = fetchList();

/** Asks again, since what the server offers depends on the class. A failure shows when a text is chosen. */
export const listDatasets = () => (listed = listed.then(fetchList, fetchList)).catch(() => {});

const contents = new WeakMap<File[], ReturnType<typeof readAll>>();
const readAll = (files: File[]) => Promise.all(files.map((file) => readFile(file, MAX_BYTES)));

/** The files as they were when first read. A browser refuses to read a file that has been edited or moved since. */
export function contentOf(files: File[]) {
  if (!contents.has(files)) contents.set(files, readAll(files));
  return contents.get(files)!;
}

async function read(wanted: Source, options: ReadOptions): Promise<DataSummary> {
  if (typeof wanted === "string") {
    await listed;
    const find = () => datasets.value.find(({ name }) => name === wanted);
    const dataset = find() ?? (await listDatasets().then(find));
    if (!dataset) throw new Problem(t("unknown", { name: wanted }));
    if (dataset.example) return call("data.load_task", { name: wanted });
    refuseOversize(dataset.title, dataset.bytes);
    return read([new File([await (await request(dataset.url)).blob()], dataset.file)], options);
  }
  let size = 0;
  for (const file of wanted) refuseOversize(file.name, (size += file.size));
  return call("data.load", { files: await contentOf(wanted), options });
}

function refuseOversize(name: string, size: number): void {
  if (size <= MAX_BYTES) return;
  throw new Problem(t("tooMuch", { name, size: formatBytes(size), limit: formatBytes(MAX_BYTES) }));
}

let latest: Promise<unknown> = Promise.resolve();
let loaded = { source: source.value, options: DETECTED };

/** If the text is refused, the one before it stays. Choices take effect in the order that they were made. */
export function chooseData(wanted: Source, options = DETECTED): Promise<void> {
  batch(() => ([source.value, readOptions.value, reading.value, columnWanted.value] = [wanted, options, true, null]));
  const load = async () => {
    const asked = { source: wanted, options };
    const stopListening = on("data.ColumnWanted", ({ columns }) => (columnWanted.value = { ...asked, columns }));
    try {
      summary.value = await read(wanted, options);
      loaded = asked;
    } finally {
      stopListening();
      if (latest === mine) {
        batch(() => ([source.value, readOptions.value, reading.value] = [loaded.source, loaded.options, false]));
      }
    }
  };
  const mine: Promise<void> = latest.then(load, load);
  return (latest = mine);
}

/** Waits for a text that is being read, and fails if that does. */
export async function dataReady(): Promise<void> {
  if (reading.value) await latest;
}

onStart(() => chooseData(source.value, readOptions.value));
