/** A lesson as it travels with no server: in a link, or in a file that can also hold a text and a starting model. */
import type { DBSchema } from "idb";
import { isLesson } from "../../store/access.ts";
import type { LessonOutput as Lesson } from "../../store/api.generated.ts";
import { withDatabase } from "../../store/database.ts";
import { Problem } from "../../store/notices.ts";
import { call, callClean } from "../../store/python.ts";
import { having, number, recordOf, text } from "../../store/shapes.ts";
import { openCleanly } from "../../store/trust.ts";
import { t } from "../../strings/class.ts";

const VERSION = 1;
const MOST_LINKED_BYTES = 200_000;

export interface Handout {
  class_name: string;
  lesson: Lesson;
  /** By the ids that the lesson has for them. */
  files: Record<string, { name: string; content: Uint8Array<ArrayBuffer> }>;
}

const mapValues = <A, B>(all: Record<string, A>, make: (each: A, key: string) => B) =>
  Object.fromEntries(Object.entries(all).map(([key, each]) => [key, make(each, key)]));

const isRecord = having({ version: number, class_name: text, lesson: isLesson, files: recordOf(text) });
const recordFor = ({ class_name, lesson, files }: Handout) => ({
  version: VERSION,
  class_name,
  lesson,
  files: mapValues(files, ({ name }) => name),
});

function handoutIn(record: unknown, contents: Record<string, Uint8Array<ArrayBuffer>>, damaged: string): Handout {
  const found = record as ReturnType<typeof recordFor>;
  if (found?.version > VERSION) throw new Problem(t("newerLesson"));
  if (!isRecord(found) || !Object.keys(found.files).every((id) => Object.hasOwn(contents, id)))
    throw new Problem(damaged);
  const files = mapValues(found.files, (name, id) => ({ name, content: contents[id] }));
  return { class_name: found.class_name.slice(0, 80), lesson: found.lesson, files };
}

/** All of it is after the #, so no web host sees it. */
export async function linkFor(handout: Handout): Promise<string> {
  const packing = new Blob([JSON.stringify(recordFor(handout))]).stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(packing).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  const packed = base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return `${location.origin}${location.pathname}#class/lesson/${packed}`;
}

async function unpack(packed: string): Promise<unknown> {
  const bytes = Uint8Array.from(atob(packed.replaceAll("-", "+").replaceAll("_", "/")), (each) => each.charCodeAt(0));
  let size = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform: (piece, out) => ((size += piece.length) > MOST_LINKED_BYTES ? out.error() : out.enqueue(piece)),
  });
  return new Response(
    new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")).pipeThrough(limit),
  ).json();
}

/** A full stop or a bracket that a mail program took for part of the link is left out. */
export const readLink = async (packed: string) =>
  handoutIn(await unpack(/^[\w-]*/.exec(packed)![0]).catch(() => null), {}, t("brokenLink"));

export function fileFor(handout: Handout): Promise<Uint8Array<ArrayBuffer>> {
  const files = mapValues(handout.files, ({ content }) => content);
  return call("classroom.pack_lesson", { record: recordFor(handout), files });
}

export async function readLessonFile(file: File): Promise<Handout> {
  let handout!: Handout;
  await openCleanly(async () => {
    const { record, files } = await callClean("classroom.read_lesson", { name: file.name, file });
    handout = handoutIn(record, files, t("brokenFile", { name: file.name }));
  });
  return handout;
}

interface Schema extends DBSchema {
  files: { key: "last"; value: Handout["files"] };
}

/** The last lesson's files are in no workspace, since joining may lead to another. */
let kept: Handout["files"] = {};

export async function keepFiles(files: Handout["files"]): Promise<void> {
  kept = files;
  await withDatabase<Schema, unknown>("chalklm-handout", ["files"], (all) => all.put("files", files, "last")).catch(
    () => {}, // they then last as long as the page
  );
}

export async function keptFile(id: string): Promise<Handout["files"][string] | undefined> {
  if (!Object.hasOwn(kept, id)) {
    const reading = withDatabase<Schema, Handout["files"] | undefined>("chalklm-handout", ["files"], (all) =>
      all.get("files", "last"),
    );
    kept = (await reading.catch(() => kept)) ?? {};
  }
  return Object.hasOwn(kept, id) ? kept[id] : undefined;
}
