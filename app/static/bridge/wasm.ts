/** Runs the modules that backends/wasm/ writes. Where memory can be shared, further workers take some of the tasks. */

const PAGE = 65536;
const MOST_PAGES = 2 ** 15; // as in assembler.py
const MOST_THREADS = 8;
const PATIENCE_MS = 5000; // for a helper to start

/** backends/wasm/machine.py describes these. */
type Task = [kernel: number, first: number, last: number, table: number, earlier: number, through: number];
type Span = [address: number, size: number];
interface Replay {
  tasks: Task[];
  workspaces: number[];
  feeds: Span[];
  results: Span[];
}
type Kernels = Record<number, (first: number, last: number, table: number, workspace: number) => void>;

/** What one thread needs of a replay. */
interface Work {
  kernels: Kernels;
  tasks: Task[];
  workspace: number;
}

/**
 * Takes tasks in order until those below `end` are all done. Every thread runs this, and none counts on the others
 * coming. The counters only rise: tasks taken, tasks done, and failures. Task 0 is number `base` in the first two.
 * Its source is sent to the helpers, so it may use nothing from outside itself.
 */
function takeTasks({ kernels, tasks, workspace }: Work, counters: Int32Array, base: number, end: number): void {
  const [TAKEN, DONE, FAILED, SPINS] = [0, 16, 32, 5000];
  for (let spins = 0; ; spins++) {
    const [taken, done] = [Atomics.load(counters, TAKEN), Atomics.load(counters, DONE)];
    const [next, finished] = [(taken - base) | 0, (done - base) | 0];
    if (finished >= end) return;
    const task = next < end ? tasks[next] : undefined;
    if (!task || finished < task[4]) {
      if (spins > SPINS) Atomics.wait(counters, DONE, done);
    } else if (Atomics.compareExchange(counters, TAKEN, taken, (taken + 1) | 0) === taken) {
      try {
        kernels[task[0]]!(task[1], task[2], task[3], workspace);
      } catch {
        Atomics.add(counters, FAILED, 1);
      }
      if (((Atomics.add(counters, DONE, 1) + 1 - base) | 0) === task[5]) Atomics.notify(counters, DONE);
      spins = 0;
    }
  }
}
const FAILED = 32;

type ToHelper =
  | { handle: number; module: WebAssembly.Module; memory: WebAssembly.Memory; tasks: Task[]; workspace: number }
  | { handle: number; counters: Int32Array; base: number; end: number }
  | { handle: number }
  | { ping: true };

/** A helper's whole program, which is also sent as source. */
function help(take: typeof takeTasks): void {
  const loaded = new Map<number, Work>();
  onmessage = ({ data }: MessageEvent<ToHelper>) => {
    if ("module" in data) {
      const { exports } = new WebAssembly.Instance(data.module, { env: { memory: data.memory } });
      loaded.set(data.handle, { kernels: exports as Kernels, tasks: data.tasks, workspace: data.workspace });
    } else if ("counters" in data) take(loaded.get(data.handle)!, data.counters, data.base, data.end);
    else if ("handle" in data) loaded.delete(data.handle);
    else postMessage("ready");
  };
}

class WasmBridge {
  private readonly replays = new Map<number, Replay & Work & { shared: boolean }>();
  private readonly counters?: Int32Array;
  private handles = 0;
  readonly threads: number;

  constructor(
    private readonly memory: WebAssembly.Memory,
    private readonly helpers: Worker[] = [],
  ) {
    this.threads = 1 + helpers.length;
    if (helpers.length) this.counters = new Int32Array(new SharedArrayBuffer(256));
  }

  accepts(module: Uint8Array<ArrayBuffer>): boolean {
    return WebAssembly.validate(module);
  }

  grow(size: number): boolean {
    const missing = Math.ceil((size - this.memory.buffer.byteLength) / PAGE);
    try {
      if (missing > 0) this.memory.grow(missing);
      return true;
    } catch {
      return false;
    }
  }

  span(address: number, size: number): Uint8Array {
    return new Uint8Array(this.memory.buffer, address, size);
  }

  clear(address: number, size: number): void {
    this.span(address, size).fill(0);
  }

  createReplay(bytes: Uint8Array<ArrayBuffer>, json: string): number {
    const [replay, module, { memory }] = [JSON.parse(json) as Replay, new WebAssembly.Module(bytes), this];
    const [handle, { tasks, workspaces }] = [this.handles++, replay];
    const kernels = new WebAssembly.Instance(module, { env: { memory } }).exports as Kernels;
    const shared = tasks.some(([, first]) => first > 0);
    this.replays.set(handle, { ...replay, kernels, workspace: workspaces[0]!, shared });
    if (shared) {
      this.helpers.forEach((helper, n) =>
        tell(helper, { handle, module, memory, tasks, workspace: workspaces[n + 1]! }),
      );
    }
    return handle;
  }

  destroy(handle: number): void {
    this.replays.delete(handle);
    this.helpers.forEach((helper) => tell(helper, { handle }));
  }

  run(handle: number, times: number, feeds: Uint8Array): Uint8Array {
    const replay = this.replays.get(handle)!;
    const results = new Uint8Array(times * replay.results.reduce((sum, [, size]) => sum + size, 0));
    for (let [n, fed, found] = [0, 0, 0]; n < times; n++) {
      for (const [address, size] of replay.feeds) this.span(address, size).set(feeds.subarray(fed, (fed += size)));
      this.execute(handle, 0, replay.tasks.length);
      for (const [address, size] of replay.results) {
        results.set(this.span(address, size), found);
        found += size;
      }
    }
    return results;
  }

  profile(handle: number): number[] {
    const kernels = this.replays.get(handle)!.tasks.filter(([, first]) => first === 0);
    return kernels.map(([, , , , earlier, through]) => {
      const started = performance.now();
      this.execute(handle, earlier, through);
      return (performance.now() - started) / 1000;
    });
  }

  close(): void {
    this.helpers.forEach((helper) => helper.terminate());
  }

  private execute(handle: number, start: number, end: number): void {
    const [replay, { counters }] = [this.replays.get(handle)!, this];
    if (!counters || !replay.shared) {
      for (const [kernel, first, last, table] of replay.tasks.slice(start, end))
        replay.kernels[kernel]!(first, last, table, replay.workspace);
      return;
    }
    const base = (Atomics.load(counters, 0) - start) | 0;
    this.helpers.forEach((helper) => tell(helper, { handle, counters, base, end }));
    takeTasks(replay, counters, base, end);
    if (Atomics.exchange(counters, FAILED, 0)) throw new Error("a kernel was stopped");
  }
}

function tell(helper: Worker, message: ToHelper): void {
  helper.postMessage(message);
}

/** Gives those that answer. They are waited for now, since no first message reaches one while its maker is busy. */
async function startHelpers(count: number): Promise<Worker[]> {
  const url = URL.createObjectURL(new Blob([`(${help})(${takeTasks})`], { type: "text/javascript" }));
  const start = async () => {
    const helper = new Worker(url);
    const ready = await new Promise((resolve) => {
      [helper.onmessage, helper.onerror] = [() => resolve(true), () => resolve(false)];
      setTimeout(resolve, PATIENCE_MS, false);
      tell(helper, { ping: true });
    });
    if (!ready) helper.terminate();
    return ready ? [helper] : [];
  };
  return (await Promise.all(Array.from({ length: count }, start))).flat();
}

export async function openWasm(mostThreads = MOST_THREADS): Promise<WasmBridge> {
  const limits = { initial: 1, maximum: MOST_PAGES };
  if (globalThis.crossOriginIsolated && "Worker" in globalThis) {
    try {
      const memory = new WebAssembly.Memory({ ...limits, shared: true });
      const helpers = await startHelpers(Math.min(navigator.hardwareConcurrency, mostThreads) - 1);
      if (helpers.length) return new WasmBridge(memory, helpers);
    } catch {
      // Shared memory claims all its addresses at once, which a small device may refuse.
    }
  }
  return new WasmBridge(new WebAssembly.Memory(limits));
}
