/** Files to and from the user's computer. */
import { formatBytes, formatExcess } from "../strings/catalogue.ts";
import { t } from "../strings/shell.ts";
import { Problem } from "./notices.ts";

/** Refuses a file by its size before reading it. */
export async function readFile(file: File, limit: number) {
  const { name, size } = file;
  if (size > limit)
    throw new Problem(t("tooLarge", { name, size: formatExcess(size, limit), limit: formatBytes(limit) }));
  const buffer = await file.arrayBuffer().catch(() => {
    throw new Problem(t("unreadable", { name }));
  });
  return { name, content: new Uint8Array(buffer) };
}

export function saveFile(name: string, content: BlobPart, type = "application/octet-stream"): void {
  const href = URL.createObjectURL(new Blob([content], { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
