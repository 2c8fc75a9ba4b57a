/** The text that the next run will learn from. */
import { batch, computed, signal } from "@preact/signals";
import type { DataSummary, File as Loaded, ReadOptions } from "../protocol/data.generated.ts";
import { formatBytes, formatExcess } from "../strings/catalogue.ts";
import { t } from "../strings/data.ts";
import type { Dataset as Listed } from "./api.generated.ts";
import { client } from "./api.ts";
import { inOrder } from "./database.ts";
import { readFile } from "./files.ts";
import { Problem } from "./notices.ts";
import { call, on, onStart } from "./python.ts";
import { hasServer, ownToken, request, serverFound } from "./server.ts";
import { readingIn } from "./setup.ts";
import { choice } from "./workspace/drafts.ts";
import { isText, keepText, texts, type OwnText, type Source, type Text } from "./workspace/records.ts";

/** Python's own limit, repeated here so that a file past it is never opened. */
export const MAX_BYTES = 100e6;
export const DETECTED: ReadOptions = readingIn({});
export const FIRST: Text = { source: "stories", options: { ...DETECTED } };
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

/** A text, or files that are to become one. */
export type Wanted = Source | File[];

const stored = signal<Dataset[]>([]);
const known = computed<Dataset[]>(() => [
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
/** Those to choose from. The parts of a backup are stored like texts, but come back only by restoring it. */
export const datasets = computed(() => known.value.filter(({ purpose }) => purpose !== "backup"));

export const chosenText = choice<Text>("text", FIRST, isText);
let filesGiven = false; // they become the chosen text only once they have been read
/** Whether the text is still the one that a first visit begins with. Any choice brings options of its own. */
export const unchosen = () => !filesGiven && chosenText.peek().options === FIRST.options;
export const source = computed(() => chosenText.value.source);
export const readOptions = computed(() => chosenText.value.options);
/** What Python has read. It is null until a text has been read. */
export const summary = signal<DataSummary | null>(null);
export const reading = signal(false);
/** Files that were refused until the user says which column holds their text. */
export const columnWanted = signal<{ source: Wanted; options: ReadOptions; columns: string[] } | null>(null);

async function fetchList(): Promise<void> {
  const starters = async (): Promise<Dataset[]> => (await request("datasets.json")).json();
  const served = () => client(ownToken).list<Dataset>("datasets");
  stored.value = await ((await serverFound) ? served().catch(starters) : starters());
}

let listed = fetchList();

/** Asks again, since what the server offers depends on the class. A failure shows when a text is chosen. */
export const listDatasets = () => (listed = listed.then(fetchList, fetchList)).catch(() => {});

hasServer.subscribe((found) => found && listDatasets());

export async function contentOf({ id, name }: OwnText): Promise<Loaded[]> {
  const files = await texts.content(id);
  if (!files) throw new Problem(t("deleted", { name }));
  return files;
}

/** What Python reads a text from: its files, or the name of a generated task. */
export async function materialOf(
  wanted: Wanted,
  options: ReadOptions,
): Promise<{ text: Loaded[] | string; options: ReadOptions }> {
  if (Array.isArray(wanted)) {
    let size = 0;
    for (const file of wanted) refuseOversize(file.name, (size += file.size));
    return { text: await Promise.all(wanted.map((file) => readFile(file, MAX_BYTES))), options };
  }
  if (typeof wanted !== "string") return { text: await contentOf(wanted), options };
  await listed;
  const find = () => known.value.find(({ name }) => name === wanted);
  const dataset = find() ?? (await listDatasets().then(find));
  if (!dataset) throw new Problem(t("unknown", { name: wanted }));
  if (dataset.example) return { text: wanted, options };
  refuseOversize(dataset.title, dataset.bytes);
  // The starter texts, which alone have a credit, are UTF-8. Saying so spares a first visit the library that guesses.
  const encoding = options.encoding ?? (dataset.credit ? "utf-8" : null);
  return materialOf([new File([await (await request(dataset.url)).blob()], dataset.file)], { ...options, encoding });
}

function refuseOversize(name: string, size: number): void {
  if (size <= MAX_BYTES) return;
  throw new Problem(t("tooMuch", { name, size: formatExcess(size, MAX_BYTES), limit: formatBytes(MAX_BYTES) }));
}

export const idOf = (of: Source) => (typeof of === "string" ? of : of.id);
const optionsOf = (options: ReadOptions) =>
  String(Object.keys(DETECTED).map((name) => options[name as keyof ReadOptions]));

const sameSource = (a: Source, b: Source) => idOf(a) === idOf(b);
export const sameText = (a: Text, b: Text) =>
  sameSource(a.source, b.source) && optionsOf(a.options) === optionsOf(b.options);
export const titleOf = (of: Source) =>
  typeof of === "string" ? (known.value.find(({ name }) => name === of)?.title ?? of) : of.name;

const lastOptionsOf = (of: Wanted) => (typeof of === "object" && "id" in of && texts.find(of.id)?.options) || DETECTED;

const inTurn = inOrder();
let latest: Promise<unknown> = Promise.resolve();
let loaded: Text | null = null;

/** If the text is refused, the one before it stays. Files join the user's own texts once they have been read. */
export function chooseData(wanted: Wanted, options = lastOptionsOf(wanted)): Promise<void> {
  batch(() => {
    [reading.value, columnWanted.value] = [true, null];
    if (Array.isArray(wanted)) filesGiven = true;
    else chosenText.value = { source: wanted, options };
  });
  const mine: Promise<void> = inTurn(async () => {
    const ask = ({ columns }: { columns: string[] }) => (columnWanted.value = { source: wanted, options, columns });
    const stopListening = on("data.ColumnWanted", ask);
    try {
      const { text, options: used } = await materialOf(wanted, options);
      const read = await (typeof text === "string"
        ? call("data.load_task", { name: text })
        : call("data.load", { files: text, options: used }));
      const kept = Array.isArray(wanted) ? await keepText(text as Loaded[]) : wanted;
      if (typeof kept !== "string" && optionsOf(options) !== optionsOf(lastOptionsOf(kept)))
        await texts.change(kept.id, { options });
      loaded = { source: kept, options };
      summary.value = read;
    } finally {
      stopListening();
      if (latest === mine) batch(() => ([chosenText.value, reading.value] = [loaded ?? chosenText.peek(), false]));
    }
  });
  return (latest = mine);
}

export const chooseText = ({ source, options }: Text) => chooseData(source, options);

/** Waits for a text that is being read, and fails if that does or if a question about one is open. */
export async function dataReady(): Promise<void> {
  for (let awaited; reading.peek() && awaited !== latest;) await (awaited = latest);
  if (columnWanted.peek()) throw new Problem(t("answerFirst"));
}

/** Models that learnt from it can still write, but cannot keep going until it is added again. */
export async function deleteText(own: OwnText): Promise<void> {
  await texts.remove(own.id);
  if (sameSource(own, source.peek())) await chooseText(FIRST);
}

onStart(() => {
  // A text that was still being read may be what stopped the last worker.
  return chooseText((reading.peek() && loaded) || chosenText.peek());
});
