/**
 * A pupil's backup: the model and any own text as files, and a desk that names them beside the settings and the
 * editor's code. The desk is written last, so a backup that is cut short leaves the one before it whole.
 */
import { isHidden } from "../../store/access.ts";
import type { DeskOutput as Desk, File as StoredFile } from "../../store/api.generated.ts";
import { fileOf, pathOf, type Kind } from "../../store/api.ts";
import { choices, setChoices } from "../../store/choices.ts";
import {
  code as editor,
  edits,
  FILES,
  isEdited,
  sameCode,
  showCode,
  type Code,
  type CodeFile,
} from "../../store/code.ts";
import { addConversations, conversations } from "../../store/conversations.ts";
import {
  chooseData,
  contentOf,
  listDatasets,
  MAX_BYTES,
  readOptions,
  source,
  type Dataset,
  summary,
} from "../../store/data.ts";
import { readFile } from "../../store/files.ts";
import { keptLessons, restoreLessons } from "../../store/lessons/index.ts";
import { checkpointFile } from "../../store/mine.ts";
import { notify, Problem } from "../../store/notices.ts";
import { Refusal } from "../../store/server.ts";
import { askBeforeSharing } from "../../store/privacy.ts";
import { choicesIn, readingIn, readingOf, settingsOf, type Settings } from "../../store/setup.ts";
import { question, together } from "../../store/trust.ts";
import { keptTuning, restoreTuning } from "../../store/tuning.ts";
import { areConversations, keepText } from "../../store/workspace/records.ts";
import { t } from "../../strings/class.ts";
import { inTurn } from "./lesson.ts";
import { api, pupilId } from "./member.ts";
import { openThen } from "./opening.ts";
import { ownModel } from "./owning.ts";
import { sheets } from "./sheets.ts";

const VERSION = "1";
const MOST_FILES = 20;
const PARTS = ["checkpoint", "loop", "conversations", "lessons", "tuning"]; // each names one file

/** The pupil whose backup this page has made or restored, and so may replace without asking. */
let known: ReturnType<typeof pupilId.peek> = null;

export const readDesk = () => api.send<Desk>("GET", "me/desk");
const idsIn = (list?: string) => (list ? list.split(",") : []);
const named = (settings: Settings) => [...PARTS, "files", "earlier_files"].flatMap((part) => idsIn(settings[part]));

async function upload(kind: Kind, file: File): Promise<string> {
  for (let tries = 1; ; tries++) {
    try {
      return (await api.upload<StoredFile>(kind, file, { purpose: "backup" })).id;
    } catch (error) {
      if (!(error instanceof Refusal && error.wait > 0 && error.wait <= 30 && tries < 4)) throw error;
      await new Promise((resolve) => setTimeout(resolve, 1000 * error.wait));
    }
  }
}

async function uploadText(): Promise<Settings> {
  const [chosen, ids] = [source.peek(), [] as string[]];
  if (typeof chosen === "string") return { dataset: chosen };
  const files = await contentOf(chosen);
  if (files.length > MOST_FILES) throw new Problem(t("tooManyFiles", { most: MOST_FILES }));
  for (const { name, content } of files) ids.push(await upload("datasets", new File([content], name)));
  return { files: ids.join(",") };
}

/** While a lesson hides the editor, the pupil's last edit stands for it. */
const sourceOf = (file: CodeFile) =>
  isHidden("code") ? (edits.peek().findLast((edit) => edit.file === file)?.source ?? null) : editor.peek()[file];

/** The parts that the page holds just now. */
async function uploadParts(): Promise<Settings> {
  const checkpoint = ownModel.peek() && (await checkpointFile()); // which may ask first
  if (!ownModel.peek()?.private) askBeforeSharing(summary.peek());
  const parts: Settings = { ...readingOf(readOptions.peek()), ...(await uploadText()) };
  if (checkpoint) parts.checkpoint = await upload("checkpoints", checkpoint);
  const written = {
    conversations: conversations.peek(),
    lessons: sheets.peek().length ? keptLessons() : null,
    tuning: keptTuning(),
  };
  for (const [name, value] of Object.entries(written)) {
    if (value) parts[name] = await upload("datasets", new File([JSON.stringify(value)], `${name}.json`));
  }
  const loop = sourceOf("loop");
  if (loop !== null) parts.loop = await upload("datasets", new File([loop], "train.txt"));
  return parts;
}

/** A part that the page lacks stays as it was backed up. So does the text of a model that stays. */
export async function backUp(): Promise<void> {
  const { settings: before, code } = await readDesk();
  if (before.version && known !== pupilId.peek() && !confirm(t("replaceBackup"))) return;
  const now = await uploadParts();
  const settings: Settings = { ...settingsOf(choices.peek()), ...now, version: VERSION };
  for (const part of PARTS) if (!now[part] && before[part]) settings[part] = before[part];
  if (!now.checkpoint) {
    const earlier = new Set([...idsIn(before.files), ...idsIn(before.earlier_files)]);
    settings.earlier_files = [...earlier].filter((id) => !idsIn(now.files).includes(id)).join(",");
  }
  await api.send("PUT", "me/desk", { settings, code: sourceOf("code") ?? code } satisfies Desk);
  known = pupilId.peek();
  notify({ kind: "success", text: t(!now.checkpoint && before.checkpoint ? "modelStays" : "backedUp") });
  await deleteFiles(before, settings);
}

async function deleteFiles(old: Settings, spared: Settings): Promise<void> {
  for (const id of named(old).filter((id) => !named(spared).includes(id))) {
    // It may have been deleted already, and otherwise still can be, from the pupil's list of files.
    await api.send("DELETE", pathOf(id === old.checkpoint ? "checkpoints" : "datasets", id)).catch(() => {});
  }
  await listDatasets();
}

export async function deleteBackup(): Promise<void> {
  const { settings } = await readDesk();
  await api.send("PUT", "me/desk", { settings: {}, code: null } satisfies Desk);
  await deleteFiles(settings, {});
}

/** What the pupil has since deleted is left out, and named. */
async function unlessDeleted<T>(fetching: Promise<T>, what: string): Promise<T | null> {
  return fetching.catch((error) => {
    if (!(error instanceof Refusal && error.status === 404)) throw error;
    notify({ kind: "warning", text: t("partGone", { what }) });
    return null;
  });
}

async function restoreText(settings: Settings): Promise<void> {
  const listed = await api.list<Dataset>("datasets");
  const fetchOne = (id: string) =>
    api.download(fileOf("datasets", id), listed.find(({ name }) => name === id)?.file ?? id);
  const fetchAll = (list?: string) => unlessDeleted(Promise.all(idsIn(list).map(fetchOne)), t("text"));
  const fetchJson = async (part: "conversations" | "lessons" | "tuning") => {
    const file = settings[part] && (await unlessDeleted(fetchOne(settings[part]), t(part)));
    return file ? JSON.parse(await file.text()) : null;
  };
  const [written, lessons] = [await fetchJson("conversations"), await fetchJson("lessons")];
  if (areConversations(written)) addConversations(written);
  if (lessons) restoreLessons(lessons);
  restoreTuning(await fetchJson("tuning"));
  const [files, earlier] = [await fetchAll(settings.files), await fetchAll(settings.earlier_files)];
  // Own texts always join My texts, but one is chosen only if the pupil could choose another.
  for (const own of [earlier, files]) {
    if (own?.length) await keepText(await Promise.all(own.map((file) => readFile(file, MAX_BYTES))));
  }
  const text = files?.length ? files : settings.dataset;
  if (text && !isHidden("data")) await chooseData(text, readingIn(settings));
}

function offerCode(files: Code): void {
  if (!isEdited(files) || sameCode(files, editor.peek()) || isHidden("code")) return;
  const [code, agreed] = [together(files), async () => showCode(files)];
  question.value = { name: t("yourBackup"), code, agreed, terms: t("backupTerms"), agree: t("toEditor") };
}

export function restore(): Promise<void> {
  return inTurn(async () => {
    const { settings, code } = await readDesk();
    if (settings.version !== VERSION) throw new Problem(t(settings.version ? "newerBackup" : "noBackup"));
    const { checkpoint } = settings;
    const file =
      checkpoint && (await unlessDeleted(api.download(fileOf("checkpoints", checkpoint), t("yourBackup")), t("model")));
    if (!isHidden("model") && !isHidden("settings")) setChoices(choicesIn(settings), true);
    // A text that the teacher no longer shares must not keep the model from coming back.
    const textProblem = await restoreText(settings).catch((error: Error) => error);
    const loopFile =
      settings.loop && (await unlessDeleted(api.download(fileOf("datasets", settings.loop), ""), FILES.loop));
    const loop = loopFile ? await loopFile.text() : null;
    const finish = async () => {
      if (!textProblem) known = pupilId.peek();
      offerCode({ code, loop });
      if (textProblem) throw textProblem;
      notify({ kind: "success", text: t("restored") });
    };
    await (file ? openThen(file, finish) : finish());
  });
}
