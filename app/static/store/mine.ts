/** What the user can do with each of My models, and with the one in hand. */
import { effect } from "@preact/signals";
import { t } from "../strings/recovery.ts";
import { t as trainText } from "../strings/train.ts";
import { isHidden } from "./access.ts";
import type { File as StoredFile } from "./api.generated.ts";
import { client } from "./api.ts";
import { showCodeOf } from "./code.ts";
import { chooseText, chosenText, sameText } from "./data.ts";
import { newId } from "./database.ts";
import { saveFile } from "./files.ts";
import { checkpointOf, inHand, inTurn, letGo, making, modelId, modelName, save, story } from "./hand.ts";
import { takeUp, tooLarge, unsaved, unstore } from "./hand.ts";
import { model } from "./model.ts";
import { attempt, dismiss, notify, type Message } from "./notices.ts";
import { askBeforeSharing } from "./privacy.ts";
import { call, callClean } from "./python.ts";
import { isReady } from "./ready.ts";
import { cancellable, phase, step } from "./run.ts";
import { ownToken } from "./server.ts";
import { openCleanly } from "./trust.ts";
import { trouble } from "./workspace/place.ts";
import { LONGEST_NAME, models, runs, said } from "./workspace/records.ts";

export const backText = () => t("restored", { name: modelName.peek(), step: step.peek() });

/** Its code and its text come on screen with it, so that it is ready to keep going. */
export async function openModel(id: string): Promise<void> {
  await openCleanly(async () => {
    await takeUp(id, false);
    await showCodeOf(model.peek()!);
  });
  const { text } = story.peek()!;
  if (text && !sameText(text, chosenText.peek()) && !isHidden("data")) await chooseText(text);
  notify({ kind: "success", text: backText() });
}

export async function renameModel(id: string, name: string): Promise<void> {
  if (name.trim()) await models.change(id, { name: name.trim().slice(0, LONGEST_NAME) });
}

const fileOf = (name: string, content: BlobPart) =>
  new File([content], `${name}.chalklm.zip`, { type: "application/zip" });
const download = (file: File) => saveFile(file.name, file, file.type);

/** Of the model in hand. Saving tells Python its name. */
export async function checkpointFile(): Promise<File> {
  askBeforeSharing(model.peek());
  await save();
  return fileOf(modelName.peek(), await call("library.save", {}));
}

export const downloadCheckpoint = () => checkpointFile().then(download);

export async function downloadModel(id: string): Promise<void> {
  if (id !== modelId.peek() && models.find(id)?.base) await openModel(id); // only its changes are stored
  if (id === modelId.peek()) return downloadCheckpoint();
  askBeforeSharing(models.find(id));
  const [{ name, savedAs }, content] = await checkpointOf(id);
  if (name === savedAs) return download(fileOf(name, content));
  await openCleanly(async () => download(fileOf(name, await callClean("workspace.renamed", { content, name }))));
}

export async function uploadCheckpoint(): Promise<void> {
  const { id } = await client(ownToken).upload<StoredFile>("checkpoints", await checkpointFile());
  const href = `?${new URLSearchParams({ checkpoint: id })}`;
  notify({ kind: "success", text: trainText("uploaded"), action: { label: trainText("uploadedLink"), href } });
}

/** What it said in Talk goes with it. */
async function erase(id: string): Promise<void> {
  if (id === inHand.peek()) inHand.value = null;
  unstore(id);
  for (const each of said.entries.peek()) if (each.model === id) await said.remove(each.id);
  await models.remove(id);
}

/** Its text and its curve in Compare stay. */
export function deleteModel(id: string): Promise<void> {
  return inTurn(async () => {
    if (id === modelId.peek()) await call("workspace.put_down", {}).then(letGo);
    await erase(id);
  });
}

/** Deletes a new run that was stopped, and only then shows the model from before it. */
export function throwAway(): Promise<void> {
  cancellable.value = false; // or a second click would reach that model
  return inTurn(async () => {
    const id = modelId.peek()!;
    await Promise.all([erase(id), runs.remove(id)]);
    if (!(await call("train.cancel", {}))) letGo();
  });
}

/** Whether the model in hand was fine-tuned from one that can still be had. */
export function canUndo(): boolean {
  const parent = story.value?.parent ?? null;
  return Boolean(model.value?.tuned || isReady(parent) || models.find(parent));
}

/** The fine-tuned model stays in My models, and so does any adapter that it has gained since. */
export async function undoTuning(): Promise<void> {
  const [name, kept, { parent }] = [modelName.peek(), !tooLarge.peek(), story.peek()!];
  if (!kept && !confirm(t("sureUndo", { name }))) return;
  if (model.peek()!.tuned) await inTurn(() => call("train.undo", {}));
  else await openCleanly(() => takeUp(parent!, false));
  if (kept) notify({ kind: "success", text: t("undone", { name, earlier: modelName.peek() }) });
}

/** If the vocabulary has to grow for it, that makes a new model. */
export async function openAdapter(open: () => Promise<unknown>): Promise<void> {
  const [from, parent] = [modelName.peek(), modelId.peek()];
  const grown = { origin: "tuned", name: t("tunedName", { name: from }), from, parent } as const;
  await inTurn(() => making(grown, open));
}

/** If that ends the model's run, the run's curve stays in Compare, apart from any that the model has later. */
export async function removeAdapter(how: "merge" | "delete", name: string): Promise<void> {
  const run = runs.find(modelId.peek());
  await inTurn(() => call(`adapters.${how}`, { name }));
  if (!run || model.peek()?.text) return;
  await runs.put({ ...run, id: newId() });
  await runs.remove(run.id);
}

effect(() => {
  const why = trouble.value ?? (tooLarge.value ? "tooLarge" : null);
  if (!why) return;
  const action = modelId.value ? { label: t("download"), run: () => void attempt(downloadCheckpoint) } : undefined;
  const warning: Message = { kind: "warning", text: t(why), action, standing: true };
  notify(warning);
  return () => dismiss(warning);
});

// A run loses only its last few seconds, and goes on by itself after a reload.
addEventListener("beforeunload", (event) => {
  const unstorable = trouble.peek() || (tooLarge.peek() && story.peek()?.origin !== "opened");
  if (unstorable || (unsaved.peek() && phase.peek() === "idle")) event.preventDefault();
});
