/** The model in hand, and its checkpoint. */
import { signal } from "@preact/signals";
import type { ModelInfo } from "../protocol/model.generated.ts";
import { t } from "../strings/train.ts";
import { saveFile } from "./files.ts";
import { notify } from "./notices.ts";
import { call, on, onStart } from "./python.ts";
import { request } from "./server.ts";

export const model = signal<ModelInfo | null>(null);

on("model.ModelInfo", (info) => (model.value = info));
onStart(async () => (model.value = null));

export async function downloadCheckpoint(): Promise<void> {
  saveFile(`${model.value?.name}.chalklm.zip`, await call("checkpoint.save", {}), "application/zip");
}

export async function openCheckpoint(file: File): Promise<void> {
  await (await import("./library.ts")).openChosen([file]);
}

export async function uploadCheckpoint(): Promise<void> {
  const body = new FormData();
  body.append("file", new Blob([await call("checkpoint.save", {})]), "model.zip");
  const { id } = await (await request("api/checkpoints", { method: "POST", body })).json();
  const href = `?${new URLSearchParams({ checkpoint: id })}`;
  notify({ kind: "success", text: t("uploaded"), action: { label: t("uploadedLink"), href } });
}

export async function openUploaded(id: string): Promise<void> {
  const response = await request(`api/checkpoints/${encodeURIComponent(id)}/file`);
  await openCheckpoint(new File([await response.blob()], "checkpoint.zip"));
}
