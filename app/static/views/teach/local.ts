/** The register of a teacher with no server. It is in her workspace, and is filled from the files that pupils hand in. */
import { signal } from "@preact/signals";
import type { Class, File as StoredFile, LessonOutput as Lesson, Seat } from "../../store/api.generated.ts";
import { areSheets, isLesson } from "../../store/access.ts";
import { datasets, listDatasets, type Dataset } from "../../store/data.ts";
import { newId } from "../../store/database.ts";
import { Problem } from "../../store/notices.ts";
import { call, callClean } from "../../store/python.ts";
import { having, instanceOf, number, text } from "../../store/shapes.ts";
import { openCleanly } from "../../store/trust.ts";
import { unusedName } from "../../store/workspace/records.ts";
import { Shelf, type Entry } from "../../store/workspace/shelf.ts";
import { t } from "../../strings/teach.ts";
import type { HandIn } from "../class/handing.ts";
import type { Handout } from "../class/handout.ts";
import type { Register } from "./register.ts";

const LONGEST_NICKNAME = 40;
const NO_LESSON: Lesson = {
  dataset: null,
  checkpoint: null,
  settings: {},
  hidden: [],
  note: "",
  guide: null,
  mask: true,
};

const classes = new Shelf<Entry & Pick<Class, "name" | "lesson">>("classes", { name: text, lesson: isLesson });
/** `created` is that of the latest hand-in. */
const pupils = new Shelf<Entry & Pick<HandIn, "created" | "sheets"> & { class_id: string; name: string }>("pupils", {
  ...{ class_id: text, name: text, created: number, sheets: areSheets },
});
const files = new Shelf<Entry & StoredFile, Uint8Array<ArrayBuffer>>(
  "class-files",
  { class_id: text, kind: text, purpose: text, name: text, bytes: number, created: number },
  instanceOf(Uint8Array),
);

/** Rises with each file that is taken in. */
export const arrivals = signal(0);

const within = <Item extends Entry & { class_id: string | null }>(
  shelf: Shelf<Item, never> | Shelf<Item, Uint8Array<ArrayBuffer>>,
  id: string,
) =>
  shelf.entries
    .peek()
    .filter(({ class_id }) => class_id === id)
    .toReversed();

function keep(
  some: Partial<StoredFile> & Pick<StoredFile, "id" | "name" | "kind" | "purpose" | "class_id">,
  content: Uint8Array<ArrayBuffer>,
) {
  const blank = { sha256: "", pupil_id: null, nickname: null, published: false, score: null, run: null };
  const facts = { edited: false, parameters: 0, step: 0, bytes: content.length, created: Date.now() / 1000 };
  return files.put({ ...blank, ...facts, ...some, time: Date.now() }, content);
}

function described({ id, time, name, lesson }: (typeof classes.entries.value)[number]): Class {
  const used_bytes = within(files, id).reduce((sum, { bytes }) => sum + bytes, 0);
  const counts = { pupils: within(pupils, id).length, used_bytes, quota_bytes: 0, revision: 0 };
  return { id, name, lesson, created: time / 1000, joining: false, ...counts };
}

const handIns = (id: string) =>
  within(files, id)
    .filter(({ purpose }) => purpose === "hand-in")
    .map((file) => ({ ...file, nickname: pupils.find(file.pupil_id)?.name ?? "" }))
    .sort((a, b) => a.created - b.created);

function seats(id: string): Seat[] {
  const all = handIns(id);
  return within(pupils, id).map(({ id: pupil_id, name, sheets }) => {
    const theirs = all.filter((file) => file.pupil_id === pupil_id);
    const handed = { hand_ins: Math.max(theirs.length, 1), handed_in: theirs.at(-1)?.run ?? null };
    return { pupil_id, nickname: name, report: null, seen: null, stuck: null, sheets, ...handed };
  });
}

async function contentOf(id: string, name: string): Promise<Uint8Array<ArrayBuffer>> {
  const content = await files.content(id);
  if (!content) throw new Problem(t("fileGone", { name }));
  return content;
}

export const local: Register = {
  async classes() {
    await Promise.all([classes.ready, pupils.ready, files.ready]);
    return classes.entries.peek().map(described).reverse();
  },
  makeClass: async (name) => (await classes.put({ id: newId(), time: Date.now(), name, lesson: NO_LESSON }))!.id,
  changeClass: async (id, change) => described((await classes.change(id, change))!),
  async deleteClass(id) {
    for (const file of within(files, id)) await files.remove(file.id);
    for (const pupil of within(pupils, id)) await pupils.remove(pupil.id);
    await classes.remove(id);
  },

  async offered(id) {
    if (!datasets.peek().some(({ url }) => url)) await listDatasets();
    const shared = within(files, id).filter(({ purpose }) => purpose === "shared");
    const own = shared
      .filter(({ kind }) => kind === "dataset")
      .map(({ id, name, bytes, purpose }): Dataset => {
        return { name: id, title: name.replace(/\.\w+$/, ""), credit: "", file: name, bytes, url: "", purpose };
      });
    const starters = datasets.peek().filter(({ example }) => !example);
    return { texts: [...starters, ...own], models: shared.filter(({ kind }) => kind === "checkpoint") };
  },
  async share(class_id, kind, file) {
    const [id, content] = [newId(), new Uint8Array(await file.arrayBuffer())];
    const read = kind === "checkpoints" ? await readHandIn(file) : null;
    if (read?.record) throw new Problem(t("notAModel", { name: file.name }));
    const facts = { ...read?.facts, kind: read ? "checkpoint" : "dataset" } as const;
    await keep({ ...facts, id, name: file.name, purpose: "shared", class_id }, content);
    return id;
  },

  seats: async (id) => seats(id),
  renamePupil: (_, pupil, name) => pupils.change(pupil, { name: name.slice(0, LONGEST_NICKNAME) }),
  async removePupil(id, pupil) {
    for (const file of within(files, id)) if (file.pupil_id === pupil) await files.remove(file.id);
    await pupils.remove(pupil);
  },

  handIns: async (id) => handIns(id),
  mark: (file, { score }) => files.change(file, { score: score ?? null }),
  download: async (_, { id, name }) => new File([await contentOf(id, name)], name),
  remove: (_, file) => files.remove(file),
  results: (id) => call("classroom.results", { seats: seats(id), hand_ins: handIns(id) }),
};

/** The lesson, with those of its files that do not come with the page. */
export async function handoutOf({ name: class_name, lesson }: Class): Promise<Handout> {
  const handout: Handout = { class_name, lesson, files: {} };
  for (const file of [files.find(lesson.dataset), files.find(lesson.checkpoint)]) {
    if (file) handout.files[file.id] = { name: file.name, content: await contentOf(file.id, file.name) };
  }
  return handout;
}

async function readHandIn(file: File) {
  let read!: Awaited<ReturnType<typeof callClean<"classroom.read_hand_in">>>;
  await openCleanly(async () => (read = await callClean("classroom.read_hand_in", { name: file.name, file })));
  return { ...read, facts: read.facts as Pick<StoredFile, "edited" | "parameters" | "step" | "run"> | null };
}

const isHandIn = having({
  ...{ pupil_id: text, nickname: text, class_name: text, backend: text, model: text, sheets: areSheets },
  created: (time) => typeof time === "number" && time >= 0 && time < 2 ** 32,
});

/** For a pupil who pressed Download and not Hand in. */
function standIn({ name, lastModified }: File): HandIn {
  const nickname = name.replace(/(\.chalklm)?\.zip$/i, "");
  return {
    pupil_id: name,
    nickname,
    class_name: "",
    created: lastModified / 1000,
    backend: "",
    model: name,
    sheets: [],
  };
}

/** With no class, it makes the one that the file names. It gives the class's id. The same file again changes nothing. */
export async function takeIn(file: File, into: string | null): Promise<string> {
  const { record, model, facts } = await readHandIn(file);
  if (record && !isHandIn(record)) throw new Problem(t("brokenHandIn", { name: file.name }));
  const { created, sheets, ...handIn } = (record as HandIn | null) ?? standIn(file);
  const class_id = into ?? (await local.makeClass(handIn.class_name.slice(0, 80) || t("usualName")));
  const pupil_id = `${class_id} ${handIn.pupil_id}`;
  const name = unusedName(handIn.nickname.slice(0, LONGEST_NICKNAME), {
    entries: { peek: () => within(pupils, class_id) },
  });
  await pupils.revise(pupil_id, (known = { id: pupil_id, time: Date.now(), class_id, name, created, sheets }) => {
    const [older, newer] = known.created > created ? [sheets, known.sheets] : [known.sheets, sheets];
    const both = [...older.filter(({ id }) => !newer.some((other) => other.id === id)), ...newer];
    return { ...known, created: Math.max(known.created, created), sheets: both };
  });
  if (model && facts) {
    const id = `${pupil_id} ${facts.run!.id} ${facts.step} ${model.length}`;
    const run = { ...facts.run!, backend: handIn.backend };
    const about = { id, name: handIn.model, created, class_id, pupil_id, run };
    if (!files.find(id)) await keep({ ...facts, ...about, kind: "checkpoint", purpose: "hand-in" }, model);
  }
  arrivals.value++;
  return class_id;
}
