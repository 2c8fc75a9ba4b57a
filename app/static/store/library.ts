/** Opens models from files, folders and addresses, one at a time. */
import type { Address, Files } from "../protocol/library.generated.ts";
import { t } from "../strings/models.ts";
import { replaceDraft } from "./code.ts";
import type { Downloaded } from "./downloads.ts";
import { model } from "./model.ts";
import { attempt, dismiss, notices, notify, type Message } from "./notices.ts";
import { opening, type Opening } from "./opening.ts";
import { call, callClean, on } from "./python.ts";
import { askAboutFile, openCleanly } from "./trust.ts";

let aboutLast: Message[] = []; // what was said or asked about the last model, and does not hold for the next

function say(message: Message): void {
  aboutLast.push(message);
  notify(message);
}

on("library.Caution", ({ text }) => say({ kind: "warning", text }));
on("library.Loading", ({ done }) => (opening.value &&= { ...opening.value, done }));

/** Opens `sources`, after adding to them what lies at `address`. */
const open = (sources: Files[], address?: Address) => openCleanly(() => fetchAndOpen(sources, address));

async function fetchAndOpen(sources: Files[], address?: Address): Promise<void> {
  opening.value?.cancel();
  const stopper = new AbortController();
  const cancel = () => stopper.abort();
  const show = (state: Partial<Opening>) => {
    if (!stopper.signal.aborted)
      opening.value = { name: (address ?? sources[0]).name, received: null, cancel, ...state };
  };
  const earlier = notices.value.filter((message) => aboutLast.includes(message));
  let downloaded: Downloaded | undefined;
  try {
    if (address) {
      const onProgress = (received: number, total: number) =>
        show({ received, done: total ? received / total : undefined });
      onProgress(0, 0);
      downloaded = await (await import("./downloads.ts")).download(address, { signal: stopper.signal, onProgress });
      sources = [...sources, { name: address.name, files: downloaded.files }];
    }
    show({});
    aboutLast = [...earlier];
    const opened = () => {
      earlier.forEach(dismiss);
      say({ kind: "success", text: t("opened", { name: model.value?.name ?? sources[0].name }) });
    };
    const base = await callClean("library.open", { sources }, stopper.signal);
    if (base && "code" in base) {
      const run = () => call("library.open", { sources, run_code: true }).then(opened);
      return askAboutFile(sources[0].name, base.code, run);
    }
    if (base) return ask(t("needsBase", { name: sources[0].name, url: base.url }), () => open(sources, base));
    opened();
    replaceDraft(null);
    if (downloaded) await (await import("./downloads.ts")).keep(downloaded);
  } finally {
    if (opening.value?.cancel === cancel) opening.value = null;
  }
}

/** Nothing is fetched from an address that a file or a link names until the user agrees. */
function ask(text: string, agreed: () => Promise<void>): void {
  say({ kind: "warning", text, action: { label: t("agree"), run: () => attempt(agreed) } });
}

/** One zip, or the loose files of a model, or all that is in its folder. */
export function openChosen(chosen: File[]): Promise<void> {
  const [folder] = chosen[0].webkitRelativePath.split("/");
  const inside = chosen.filter((file) => file.webkitRelativePath.split("/").length <= 2);
  const name = folder || (chosen.length === 1 ? chosen[0].name : t("chosenFiles"));
  return open([{ name, files: Object.fromEntries(inside.map((file) => [file.name, file])) }]);
}

export const openAddress = (address: Address) => open([], address);

export async function openTyped(text: string): Promise<void> {
  await openCleanly(async () => openAddress(await callClean("library.locate", { text })));
}

export async function offerAddress(text: string): Promise<void> {
  await openCleanly(async () => {
    const address = await callClean("library.locate", { text });
    ask(t("linkNames", { url: address.url }), () => openAddress(address));
  });
}
