/** Opens models from files, folders and addresses, one at a time. */
import type { Address, Files } from "../protocol/library.generated.ts";
import { t } from "../strings/models.ts";
import { client, fileOf } from "./api.ts";
import { showCodeOf } from "./code.ts";
import { bringing, modelName } from "./hand.ts";
import { model } from "./model.ts";
import { attempt, dismiss, notices, notify, type Message } from "./notices.ts";
import { showing, type Showing } from "./opening.ts";
import { call, callClean, on } from "./python.ts";
import { addressOf, chosenBits, comesWithPage, type Ready } from "./ready.ts";
import { ownToken } from "./server.ts";
import { askAboutFile, openCleanly } from "./trust.ts";

let aboutLast: Message[] = []; // what was said or asked about the last model, and does not hold for the next

function say(message: Message): void {
  aboutLast.push(message);
  notify(message);
}

on("library.Caution", ({ text }) => say({ kind: "warning", text }));

/** Opens `sources`, after adding to them what lies at `address`. */
const open = (sources: Files[], address?: Address) =>
  openCleanly(() => showing((address ?? sources[0]).name, (shown) => fetchAndOpen(shown, sources, address)));

async function fetchAndOpen(shown: Showing, sources: Files[], address?: Address, ready = false): Promise<void> {
  const earlier = notices.value.filter((message) => aboutLast.includes(message));
  const loose = sources[0] ? "config.json" in sources[0].files : address!.url.endsWith("/");
  const bits = loose ? chosenBits.peek() : null;
  const downloads = address && (await import("./downloads.ts"));
  const downloaded = await downloads?.download(address!, bits, shown);
  if (downloaded) sources = [...sources, { name: address!.name, files: downloaded.files }];
  shown.show({});
  aboutLast = [...earlier];
  const opened = async () => {
    earlier.forEach(dismiss);
    await showCodeOf(model.peek()!);
    say({ kind: "success", text: t("opened", { name: modelName.peek() }) });
  };
  const [{ name }] = sources;
  const from = { sources, address, bits };
  const base = await bringing(from, () => callClean("library.open", { sources, bits }, shown.signal), ready);
  if (base && "code" in base) {
    const run = () => bringing(from, () => call("library.open", { sources, bits, run_code: true })).then(opened);
    return askAboutFile(name, base.code, run);
  }
  if (base) return ask(t("needsBase", { name, url: base.url }), () => open(sources, base));
  await opened();
  if (downloaded) await downloads!.keep(downloaded);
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

export const openCheckpoint = (file: File) => openChosen([file]);

export async function openUploaded(id: string): Promise<void> {
  await openCheckpoint(await client(ownToken).download(fileOf("checkpoints", id), "checkpoint.zip"));
}

export const openReady = (name: Ready) =>
  openCleanly(() => showing(name, async (shown) => fetchAndOpen(shown, [], await addressOf(name), true)));

/** What a link's `model` names: a model that comes with the page, or an address to ask about. */
export const openNamed = (named: string) => (comesWithPage(named) ? openReady(named) : offerAddress(named));

export const openAddress = (address: Address) => open([], address);

export async function openTyped(text: string): Promise<void> {
  await openCleanly(async () => openAddress(await callClean("library.locate", { text })));
}

async function offerAddress(text: string): Promise<void> {
  await openCleanly(async () => {
    const address = await callClean("library.locate", { text });
    ask(t("linkNames", { url: address.url }), () => openAddress(address));
  });
}
