/** The text to learn from. */
import { signal } from "@preact/signals";
import type { DataSummary } from "../protocol/data.generated.ts";
import { t } from "../strings/data.ts";
import { readFile } from "./files.ts";
import { link } from "./link.ts";
import { Problem } from "./notices.ts";
import { call, onStart } from "./python.ts";
import { request, serverFound } from "./server.ts";

const MAX_FILE_BYTES = 200e6;

export interface Dataset {
  name: string;
  title: string;
  credit: string;
  file: string;
  bytes: number;
  url: string;
}

/** A listed dataset, by name, or the user's own files. */
export type Source = string | File[];

export const datasets = signal<Dataset[]>([]);
export const source = signal<Source>(link.get("dataset") ?? "moby-dick");
/** What Python has read. It is null until a text has been read. */
export const summary = signal<DataSummary | null>(null);
export const reading = signal(false);

const listed = serverFound.then(async (found) => {
  const starters = () => request("datasets.json");
  datasets.value = await (await (found ? request("api/datasets").catch(starters) : starters())).json();
});

async function filesOf(wanted: Source): Promise<File[]> {
  if (typeof wanted !== "string") return wanted;
  await listed;
  const dataset = datasets.value.find(({ name }) => name === wanted);
  if (!dataset) throw new Problem(t("unknown", { name: wanted }));
  return [new File([await (await request(dataset.url)).blob()], dataset.file)];
}

let latest: Promise<unknown> = Promise.resolve();
let loaded = source.value;

/** If the text is refused, the one before it stays. Choices take effect in the order that they were made. */
export function chooseData(wanted: Source): Promise<void> {
  source.value = wanted;
  reading.value = true;
  const load = async () => {
    try {
      const files = await Promise.all((await filesOf(wanted)).map((file) => readFile(file, MAX_FILE_BYTES)));
      summary.value = await call("data.load", { files });
      loaded = wanted;
    } finally {
      if (latest === mine) [source.value, reading.value] = [loaded, false];
    }
  };
  const mine: Promise<void> = latest.then(load, load);
  return (latest = mine);
}

/** Waits for a text that is being read, and fails if that does. */
export async function dataReady(): Promise<void> {
  if (reading.value) await latest;
}

onStart(() => chooseData(source.value));
