/** Starts Python where it can reach no cookie, storage or network, and hands it the bytes that it needs. */
import frameScript from "./frame.js?raw";
import workerUrl from "./main.ts?worker&url";
import type { FromWorker, Packet, Start, ToWorker } from "./messages.ts";
import { watchPulse } from "./pulse.ts";

const POLICY = "default-src 'none'; script-src 'unsafe-inline' 'wasm-unsafe-eval' blob:; worker-src data: blob:";

const built = import.meta.glob<string>("../../../build/runtime/*", { query: "?url", import: "default", eager: true });
const ASSETS = new Map(Object.entries(built).map(([path, url]) => [path.slice(path.lastIndexOf("/") + 1), url]));

/** What every worker asks for. They are fetched while it is still being made. */
const FIRST = /^(pyodide[.-]|(python_stdlib|numpy|chalklm)\.zip$)/;

async function download(url: string): Promise<ArrayBuffer> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url}: ${response.status}`);
  return response.arrayBuffer();
}

async function asset(name: string): Promise<ArrayBuffer | null> {
  const url = ASSETS.get(name);
  return url ? download(url).catch(() => null) : null;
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

  constructor(
    start: Start,
    private readonly listener: Listener,
  ) {
    this.channel.port1.onmessage = this.failures.port1.onmessage = ({ data }) => this.receive(data);
    this.post({ kind: "start", ...start });
    this.frame.hidden = true;
    this.frame.sandbox.add("allow-scripts");
    this.frame.srcdoc = `<meta http-equiv="Content-Security-Policy" content="${POLICY}"><script>${frameScript}</script>`;
    const loaded = new Promise((resolve) => this.frame.addEventListener("load", resolve));
    document.body.append(this.frame);
    Promise.all([download(workerUrl), loaded]).then(
      ([source]) => this.frame.contentWindow?.postMessage(source, "*", [this.channel.port2, this.failures.port2]),
      (error) => listener.crash(String(error)),
    );
    for (const name of ASSETS.keys()) if (FIRST.test(name)) this.fetched.set(name, asset(name));
  }

  send(packet: Packet): void {
    this.post({ kind: "packet", ...packet });
  }

  /** Ends the worker, even in an endless loop. */
  close(): void {
    this.stopWatching?.();
    this.channel.port1.close();
    this.failures.port1.close();
    this.frame.remove();
  }

  private post(message: ToWorker, transfer: Transferable[] = []): void {
    this.channel.port1.postMessage(message, transfer);
  }

  private async receive(message: FromWorker): Promise<void> {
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
