/** The model in hand, and its checkpoint. */
import { signal } from "@preact/signals";
import type { ModelInfo } from "../protocol/model.generated.ts";
import { t } from "../strings/train.ts";
import type { File as StoredFile } from "./api.generated.ts";
import { client, fileOf } from "./api.ts";
import { saveFile } from "./files.ts";
import { notify } from "./notices.ts";
import { call, on, onStart } from "./python.ts";
import { ownToken } from "./server.ts";

const api = client(ownToken);

export const model = signal<ModelInfo | null>(null);

on("model.ModelInfo", (info) => (model.value = info));
onStart(async () => (model.value = null));

export async function checkpointFile(): Promise<File> {
  return new File([await call("checkpoint.save", {})], `${model.value?.name}.chalklm.zip`);
}

export async function downloadCheckpoint(): Promise<void> {
  const file = await checkpointFile();
  saveFile(file.name, file, "application/zip");
}

export async function openCheckpoint(file: File): Promise<void> {
  await (await import("./library.ts")).openChosen([file]);
}

export async function uploadCheckpoint(): Promise<void> {
  const { id } = await api.upload<StoredFile>("checkpoints", await checkpointFile());
  const href = `?${new URLSearchParams({ checkpoint: id })}`;
  notify({ kind: "success", text: t("uploaded"), action: { label: t("uploadedLink"), href } });
}

export async function openUploaded(id: string): Promise<void> {
  await openCheckpoint(await api.download(fileOf("checkpoints", id), "checkpoint.zip"));
}
