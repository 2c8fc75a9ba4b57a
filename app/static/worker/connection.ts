/** Typed calls into one sandboxed Python, and the events that it sends back. */
import type { Arguments, Commands, Result } from "../protocol/index.ts";
import type { Packet, Start } from "./messages.ts";
import { Sandbox } from "./sandbox.ts";

/** A command failed. `detail` is Python's traceback, present only when the failure was not foreseen. */
export class CommandError extends Error {
  constructor(
    message: string,
    readonly detail?: string,
  ) {
    super(message);
  }
}

/** The worker is gone, and what it held with it. */
export class WorkerLost extends Error {}

/** The GPU is gone, and the worker has been ended, since its model was there. */
export class DeviceLost extends WorkerLost {}

function pack(message: object): Packet {
  const blobs: Packet["blobs"] = [];
  const json = JSON.stringify(message, (_, value) =>
    ArrayBuffer.isView(value) || value instanceof Blob ? { $blob: blobs.push(value) - 1 } : value,
  );
  return { json, blobs };
}

function unpack({ json, blobs }: Packet) {
  if (!blobs.length) return JSON.parse(json);
  return JSON.parse(json, (_, value) => (typeof value?.$blob === "number" ? blobs[value.$blob] : value));
}

interface Waiter {
  resolve(value: never): void;
  reject(error: unknown): void;
}

export class Connection {
  /** Settles when Python has started. Calls made before then wait for it. */
  readonly ready: Promise<void>;
  /** Called once if the worker fails to start or dies. */
  onCrash: (error: WorkerLost) => void = () => {};
  /** Called with every event. */
  onEvent: (name: string, data: unknown) => void = () => {};
  private readonly sandbox: Sandbox;
  private readonly waiters = new Map<number, Waiter>();
  private lastId = 0;
  private lost?: WorkerLost;

  constructor(start: Start = { entry: "chalklm.browser.worker", files: {} }) {
    this.ready = new Promise((resolve, reject) => this.waiters.set(0, { resolve, reject }));
    this.ready.catch(() => {});
    this.sandbox = new Sandbox(start, {
      ready: () => this.waiters.get(0)?.resolve(undefined as never),
      packet: (packet) => this.receive(packet),
      crash: (message) => this.crash(new WorkerLost(message)),
    });
  }

  /** Runs a command. Aborting `signal` cancels it at its next `await`. */
  async call<Name extends keyof Commands>(
    name: Name,
    args: Arguments<Name>,
    signal?: AbortSignal,
  ): Promise<Result<Name>> {
    await this.ready;
    if (this.lost) throw this.lost;
    signal?.throwIfAborted();
    const id = ++this.lastId;
    const cancel = () => this.sandbox.send(pack({ cancel: id }));
    signal?.addEventListener("abort", cancel);
    try {
      return await new Promise((resolve, reject) => {
        this.waiters.set(id, { resolve, reject });
        this.sandbox.send(pack({ id, name, arguments: args }));
      });
    } finally {
      this.waiters.delete(id);
      signal?.removeEventListener("abort", cancel);
    }
  }

  close(reason = "closed"): void {
    this.lost = new WorkerLost(reason);
    this.sandbox.close();
    for (const waiter of this.waiters.values()) waiter.reject(this.lost);
  }

  private crash(error: WorkerLost): void {
    if (this.lost) return;
    this.close(error.message);
    this.onCrash(error);
  }

  private receive(packet: Packet): void {
    const { id, event, data, error, detail, cancelled, lost } = unpack(packet);
    const waiter = this.waiters.get(id);
    if (lost) this.crash(new DeviceLost(String(lost)));
    else if (event) this.onEvent(event, data);
    else if (cancelled) waiter?.reject(new DOMException("Cancelled", "AbortError"));
    else if (error) waiter?.reject(new CommandError(String(error), detail && String(detail)));
    else waiter?.resolve(data as never);
  }
}
