/** Starts Python, and does what the page's address asks. */
import "./awake.ts";
import "./data.ts";
import "./device.ts";
import "./offline.ts";
import "./recording.ts";
import "./run.ts";
import "./suggestion.ts";
import { t } from "../strings/recovery.ts";
import { isHidden } from "./access.ts";
import { link } from "./link.ts";
import { openUploaded } from "./model.ts";
import { notify, report } from "./notices.ts";
import { startPython } from "./python.ts";
import { recoverOnOpening } from "./recovery.ts";
import { discarded } from "./storage.ts";

/** Settles once any model that a reload or the address calls for is in hand. */
export let opened: Promise<unknown> = Promise.resolve();

export function begin(): void {
  void startPython();
  discarded.subscribe((some) => some && notify({ kind: "warning", text: t("discarded") }));
  const [checkpoint, named] = isHidden("models") ? [] : [link.get("checkpoint"), link.get("model")];
  opened = report(async () => {
    const recovered = await recoverOnOpening(!checkpoint && !named);
    if (checkpoint && !recovered) await openUploaded(checkpoint);
    else if (named && !recovered) await (await import("./ready.ts")).openNamed(named);
  });
}
