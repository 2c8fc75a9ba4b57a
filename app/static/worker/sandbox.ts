/** Starts Python where it can reach no cookie, storage or network, and hands it the bytes that it needs. */
import frameScript from "./frame.js?raw";
import Inflater from "./inflate.ts?worker";
import workerUrl from "./main.ts?worker&url";
import type { FromWorker, Packet, Start, ToWorker } from "./messages.ts";
import { watchPulse } from "./pulse.ts";

const POLICY = "default-src 'none'; script-src 'unsafe-inline' 'wasm-unsafe-eval' blob:; worker-src data: blob:";

const built = import.meta.glob<string>("../../../build/runtime/*", { query: "?url", import: "default", eager: true });
const ASSETS = new Map(Object.entries(built).map(([path, url]) => [path.slice(path.lastIndexOf("/") + 1), url]));

/** What every worker asks for. They are fetched while it is still being made. */
const FIRST = /^(pyodide[.-]|python\.pack$)/;
const LAUNCH_MS = 30_000;

async function download(url: string): Promise<ArrayBuffer> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url}: ${response.status}`);
  return response.arrayBuffer();
}

/** A pack holds its own compression, which not every web host would add. */
function downloadPack(url: string): Promise<ArrayBuffer | null> {
  const worker = new Inflater();
  worker.postMessage(url);
  return new Promise<ArrayBuffer | null>((resolve) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = () => resolve(null);
  }).finally(() => worker.terminate());
}

async function asset(name: string): Promise<ArrayBuffer | null> {
  const url = ASSETS.get(name);
  if (!url) return null;
  return name.endsWith(".pack") ? downloadPack(url) : download(url).catch(() => null);
}

export interface Listener {
  ready(): void;
  packet(packet: Packet): void;
  crash(message: string): void;
}

export class Sandbox {
  private readonly frame = document.createElement("iframe");
  private readonly channel = new MessageChannel();
  private readonly failures = new MessageChannel(); // the frame's word on a worker that cannot speak
  private readonly fetched = new Map<string, Promise<ArrayBuffer | null>>();
  private stopWatching?: () => void;
  private silence?: number;
  private closed = false;

  constructor(
    start: Start,
    private readonly listener: Listener,
  ) {
    this.channel.port1.onmessage = this.failures.port1.onmessage = ({ data }) => this.receive(data);
    this.post({ kind: "start", ...start });
    this.frame.hidden = true;
    this.frame.sandbox.add("allow-scripts");
    this.frame.allow = "cross-origin-isolated *";
    this.frame.srcdoc = `<meta http-equiv="Content-Security-Policy" content="${POLICY}"><script>${frameScript}</script>`;
    const loaded = new Promise((resolve) => this.frame.addEventListener("load", resolve));
    document.body.append(this.frame);
    Promise.all([download(workerUrl), loaded]).then(
      ([source]) => this.launch(source),
      (error) => listener.crash(String(error)),
    );
    for (const name of ASSETS.keys()) if (FIRST.test(name)) this.fetched.set(name, asset(name));
  }

  send(packet: Packet): void {
    this.post({ kind: "packet", ...packet });
  }

  /** Ends the worker, even in an endless loop. */
  close(): void {
    this.closed = true;
    clearTimeout(this.silence);
    this.stopWatching?.();
    this.channel.port1.close();
    this.failures.port1.close();
    this.frame.remove();
  }

  /** A frame whose script is blocked, by a web host's policy or an extension, reports nothing. */
  private launch(source: ArrayBuffer): void {
    if (this.closed) return;
    this.frame.contentWindow?.postMessage(source, "*", [this.channel.port2, this.failures.port2]);
    const blocked = () => this.listener.crash("this browser or web host allows no script in a sandboxed frame");
    this.silence = window.setTimeout(blocked, LAUNCH_MS);
  }

  private post(message: ToWorker, transfer: Transferable[] = []): void {
    this.channel.port1.postMessage(message, transfer);
  }

  private async receive(message: FromWorker): Promise<void> {
    clearTimeout(this.silence);
    if (message.kind === "packet") this.listener.packet(message);
    else if (message.kind === "ready") this.listener.ready();
    else if (message.kind === "crash") this.listener.crash(String(message.message));
    else if (message.kind === "pulse") {
      this.stopWatching ??= watchPulse(message.port, () => this.listener.crash("its worker was ended"));
    } else if (message.kind === "asset") {
      // The worker may be running anyone's code, so it names one of our files, never an address.
      const content = await (this.fetched.get(message.name) ?? asset(message.name));
      this.fetched.delete(message.name);
      this.post({ kind: "asset", name: message.name, content }, content ? [content] : []);
    }
  }
}
