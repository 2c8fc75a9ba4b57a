/**
 * A pupil's backup: the model and any own text as files, and a desk that names them beside the settings and the
 * editor's code. The desk is written last, so a backup that is cut short leaves the one before it whole.
 */
import { isHidden } from "../../store/access.ts";
import type { DeskOutput as Desk, File as StoredFile } from "../../store/api.generated.ts";
import { fileOf, pathOf, type Kind } from "../../store/api.ts";
import { choices } from "../../store/choices.ts";
import { desk as editor, replaceDraft } from "../../store/code.ts";
import { areConversations, conversations } from "../../store/conversations.ts";
import { chooseData, contentOf, listDatasets, readOptions, source, type Dataset } from "../../store/data.ts";
import { checkpointFile, model } from "../../store/model.ts";
import { notify, Problem } from "../../store/notices.ts";
import { Refusal } from "../../store/server.ts";
import { choicesIn, readingIn, readingOf, settingsOf, type Settings } from "../../store/setup.ts";
import { setChoices } from "../../store/suggestion.ts";
import { question } from "../../store/trust.ts";
import { t } from "../../strings/class.ts";
import { inTurn } from "./lesson.ts";
import { api, pupilId } from "./member.ts";
import { openThen } from "./opening.ts";

const VERSION = "1";
const MOST_FILES = 20;

/** The pupil whose backup this page has made or restored, and so may replace without asking. */
let known: ReturnType<typeof pupilId.peek> = null;

export const readDesk = () => api.send<Desk>("GET", "me/desk");
const named = ({ checkpoint, files, conversations }: Settings) => [
  checkpoint,
  conversations,
  ...(files?.split(",") ?? []),
];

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
  if (chosen.length > MOST_FILES) throw new Problem(t("tooManyFiles", { most: MOST_FILES }));
  for (const { name, content } of await contentOf(chosen))
    ids.push(await upload("datasets", new File([content], name)));
  return { files: ids.join(",") };
}

export async function backUp(): Promise<void> {
  const before = (await readDesk()).settings;
  if (before.version && known !== pupilId.peek() && !confirm(t("replaceBackup"))) return;
  const settings: Settings = {
    ...settingsOf(choices.peek()),
    ...readingOf(readOptions.peek()),
    ...(await uploadText()),
  };
  if (model.peek()) settings.checkpoint = await upload("checkpoints", await checkpointFile());
  if (conversations.peek()) {
    const written = new File([JSON.stringify(conversations.peek())], "conversations.json");
    settings.conversations = await upload("datasets", written);
  }
  const { draft, shelved } = editor.peek();
  const code = draft ?? (isHidden("code") ? shelved : null);
  await api.send("PUT", "me/desk", { settings: { ...settings, version: VERSION }, code } satisfies Desk);
  known = pupilId.peek();
  notify({ kind: "success", text: t("backedUp") });
  await deleteFiles(before, settings);
}

async function deleteFiles(old: Settings, spared: Settings): Promise<void> {
  for (const id of named(old).filter((id) => id && !named(spared).includes(id))) {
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
  const files =
    settings.files && (await unlessDeleted(Promise.all(settings.files.split(",").map(fetchOne)), t("text")));
  const written = settings.conversations && (await unlessDeleted(fetchOne(settings.conversations), t("conversations")));
  const parsed = written && JSON.parse(await written.text());
  if (areConversations(parsed)) conversations.value = parsed;
  const text = files || (!isHidden("data") && settings.dataset);
  if (text) await chooseData(text, readingIn(settings));
}

function offerCode(code: string | null): void {
  if (code === null || code === editor.peek().draft || isHidden("code")) return;
  const agreed = async () => replaceDraft(code, true);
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
    const finish = async () => {
      if (!textProblem) known = pupilId.peek();
      offerCode(code);
      if (textProblem) throw textProblem;
      notify({ kind: "success", text: t("restored") });
    };
    await (file ? openThen(file, finish) : finish());
  });
}
