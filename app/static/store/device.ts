/** The back end that does the arithmetic, and what earlier visits found out about this machine. */
import { signal } from "@preact/signals";
import type { Device, Machine } from "../protocol/device.generated.ts";
import { t } from "../strings/recovery.ts";
import { link } from "./link.ts";
import { notify } from "./notices.ts";
import { call, onStart, ranCode } from "./python.ts";
import { flag, having, number, recordOf, text } from "./shapes.ts";
import { recall, remember } from "./storage.ts";

export const BACK_ENDS: Record<string, string> = {
  webgpu: "WebGPU",
  webgl: "WebGL2",
  wasm: "WebAssembly",
  numpy: "NumPy",
};
const MOST_LOSSES = 2;
/** Findings hold for one build in one browser. A driver can change unseen, so they also lapse. */
const STAMP = `${import.meta.url} ${navigator.userAgent}`;
const LAPSE_MS = 30 * 24 * 3600e3;

export const device = signal<Device | null>(null);
/** "auto", or a back end's name. */
export const wanted = signal(link.get("backend") ?? recall<string>("localStorage", "backend.1", text) ?? "auto");

interface Kept {
  stamp: string;
  since: number;
  known: Machine["known"];
}

const isKept = having({
  stamp: text,
  since: number,
  known: recordOf(having({ flops: number, kernels: having({}), checked: flag })),
});

/**
 * In bytes, or null for plenty. Only Chromium tells, on a secure origin. Otherwise a machine with a touch screen is
 * taken for an old iPad, which ends a tab without warning, and any other for an ordinary laptop.
 */
function machineMemory(): number | null {
  const { deviceMemory } = navigator as { deviceMemory?: number }; // in GiB, where 8 can mean more
  if (deviceMemory === undefined) return (navigator.maxTouchPoints > 1 ? 2 : 8) * 2 ** 30;
  return deviceMemory < 8 ? deviceMemory * 2 ** 30 : null;
}

const losses = new Map<string, number>();
let opening: Promise<unknown> = Promise.resolve();

function findings(): Kept | null {
  const stored = recall<Kept>("localStorage", "findings.1", isKept);
  return stored?.stamp === STAMP && Date.now() - stored.since < LAPSE_MS ? stored : null;
}

/** A worker that has run edited code may say anything, so nothing of its saying is kept. */
function keep(known: Kept["known"], since = Date.now()): void {
  if (!ranCode.peek()) remember("localStorage", "findings.1", { stamp: STAMP, since, known });
}

async function open(name: string, { orBest = false, afresh = false }): Promise<void> {
  const kept = afresh ? null : findings();
  const machine = {
    known: kept?.known ?? {},
    lost: [...losses].filter(([, count]) => count >= MOST_LOSSES).map(([lost]) => lost),
    memory: machineMemory(),
  };
  const opened = call("device.open", { name, machine, or_best: orBest, quick: !afresh }).then(
    (found) => (device.value = found),
  );
  opening = opened.catch(() => {});
  keep((await opened).known, kept?.since);
}

/** If the kernels in use were a guess, times the others, and keeps the best for the next visit. */
export async function tuneDevice(signal: AbortSignal): Promise<void> {
  const [name, kept] = [device.peek()?.description ?? "", findings()];
  if (!kept?.known[name]?.guessed || ranCode.peek()) return;
  const tuned = await call("device.tune", {}, signal);
  keep({ ...kept.known, [name]: tuned ?? { ...kept.known[name], guessed: false } }, kept.since);
}

/** Waits until the back end has been chosen, and with it the suggested settings. */
export const deviceReady = () => opening;

/** Opens another back end, or checks and measures the same one `afresh`. If that fails, the one in use stays. */
export async function chooseDevice(name: string, afresh = false): Promise<void> {
  losses.clear();
  await open(name, { afresh, orBest: afresh });
  if (name !== wanted.value) remember("localStorage", "backend.1", (wanted.value = name));
}

/** Counts a lost device against its back end, which is passed over if that happens again. */
export function countLoss(): void {
  const name = device.value?.name;
  if (name && name !== "numpy") losses.set(name, (losses.get(name) ?? 0) + 1);
}

onStart(async () => {
  device.value = null;
  await open(wanted.value, { orBest: true });
  const [asked, used] = [wanted.value, device.peek()!.name];
  if (asked === "auto" || asked === used) return;
  const said = t("notAsAsked", { asked: BACK_ENDS[asked] ?? asked.slice(0, 40), used: BACK_ENDS[used] });
  notify({ kind: "warning", text: said, action: { label: t("why"), href: "#device" } });
});
