/** Starts Python, and does what the page's address asks. */
import "./ahead.ts";
import "./awake.ts";
import "./offline.ts";
import { t } from "../strings/recovery.ts";
import { isHidden } from "./access.ts";
import { setChoices } from "./choices.ts";
import { ORIGINALS, showCode, showExample } from "./code.ts";
import { chooseData, chooseText, chosenText, DETECTED, unchosen } from "./data.ts";
import { device } from "./device.ts";
import { inTurn } from "./hand.ts";
import { openNamed, openUploaded } from "./library.ts";
import { link, linkedChoices, linkedTurns, setsUpRun } from "./link.ts";
import { notify, report } from "./notices.ts";
import { startPython } from "./python.ts";
import { recoverOnOpening } from "./recovery.ts";
import { discarded } from "./storage.ts";
import { reloaded } from "./workspace/drafts.ts";
import { moveReleased } from "./workspace/released.ts";

/** Settles once any model that a reload or the address calls for is in hand. */
export let opened: Promise<unknown> = Promise.resolve();

/** The text of a link that names none. It was the first text of release 0.1, whose links keep their meaning. */
const UNNAMED = "moby-dick";

/** The link takes the place of what was chosen. The user's own texts and edits stay in their lists. */
function followLink(): void {
  const [dataset, example] = [link.get("dataset") ?? (unchosen() ? UNNAMED : null), link.get("example")];
  setChoices(linkedChoices(), link.has("preset"), linkedTurns());
  if (dataset !== null) chosenText.value = { source: dataset, options: DETECTED };
  showCode(ORIGINALS);
  if (example) void inTurn(() => report(() => showExample(example))); // which a run waits for
}

/** With no GPU, the model that suits the machine is one for names. */
function suitTextToDevice(): void {
  const stop = device.subscribe((found) => {
    if (!found) return;
    stop();
    if (unchosen() && ["wasm", "numpy"].includes(found.name)) void report(() => chooseData("names"));
  });
}

export function begin(): void {
  if (!reloaded && setsUpRun()) followLink();
  void startPython();
  suitTextToDevice();
  discarded.subscribe((some) => some && notify({ kind: "warning", text: t("discarded") }));
  const [checkpoint, named] = isHidden("models") ? [] : [link.get("checkpoint"), link.get("model")];
  opened = report(async () => {
    const before = chosenText.peek();
    await moveReleased().catch(() => {}); // storage that cannot be read holds nothing
    if (chosenText.peek() !== before) void report(() => chooseText(chosenText.peek()));
    const recovered = await recoverOnOpening(!checkpoint && !named);
    if (checkpoint && !recovered) await openUploaded(checkpoint);
    else if (named && !recovered) await openNamed(named);
  });
}
