/** Starts Python, and does what the page's address asks. */
import "./data.ts";
import "./device.ts";
import "./run.ts";
import { link } from "./link.ts";
import { openUploaded } from "./model.ts";
import { report } from "./notices.ts";
import { startPython } from "./python.ts";

export function begin(): void {
  void startPython();
  const checkpoint = link.get("checkpoint");
  if (checkpoint) void report(() => openUploaded(checkpoint));
}
