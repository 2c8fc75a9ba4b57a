/** The worker: starts Pyodide from bytes that the page hands over, then carries packets both ways. */
import type { PyodideAPI } from "pyodide";
import { unpack } from "./archive.ts";
import type { FromWorker, Packet, Start, ToWorker } from "./messages.ts";
import { startPulse } from "./pulse.ts";
import { scheduleCallback } from "./scheduler.ts";
import { LIBRARY, restoreSnapshot, type Runtime } from "./snapshot.ts";

const { port } = globalThis as unknown as { port: MessagePort }; // set by frame.js
const post = (message: FromWorker, transfer: Transferable[] = []) => port.postMessage(message, transfer);
const crash = (error: unknown) => post({ kind: "crash", message: String(error) });

const awaited = new Map<string, ((content: ArrayBuffer | null) => void)[]>();

async function asset(name: string): Promise<ArrayBuffer> {
  if (!awaited.has(name)) post({ kind: "asset", name });
  const content = await new Promise<ArrayBuffer | null>((resolve) =>
    awaited.set(name, [...(awaited.get(name) ?? []), resolve]),
  );
  if (!content) throw new Error(`${name} could not be downloaded`);
  return content;
}

async function module<T>(name: string): Promise<T> {
  const url = URL.createObjectURL(new Blob([await asset(name)], { type: "text/javascript" }));
  return import(/* @vite-ignore */ url);
}

async function startPyodide(): Promise<PyodideAPI> {
  const compiled = asset("pyodide.asm.wasm").then((bytes) => WebAssembly.compile(bytes));
  const files = asset("python.pack").then(unpack);
  files.catch(() => {}); // it is awaited later
  const [loader, core, lock, header] = await Promise.all([
    module<{ loadPyodide: Runtime["load"] }>("pyodide.mjs"),
    module<{ default: Runtime["createMachine"] }>("pyodide.asm.mjs"),
    asset("pyodide-lock.json"),
    asset("pyodide-snapshot.bin"),
    compiled,
  ]);
  // Pyodide gets its code through fetch, which the sandbox forbids, and waits for ever if the code is refused.
  const [{ fetch }, { instantiateStreaming }] = [globalThis, WebAssembly];
  globalThis.fetch = async () => new Response();
  WebAssembly.instantiateStreaming = async (_, imports) => {
    const instance = WebAssembly.instantiate(await compiled, imports);
    instance.catch(crash);
    return { module: await compiled, instance: await instance };
  };
  const options = { indexURL: "chalklm://runtime/", lockFileContents: new TextDecoder().decode(lock) };
  try {
    return await restoreSnapshot({ load: loader.loadPyodide, createMachine: core.default, options }, header, files);
  } finally {
    [globalThis.fetch, WebAssembly.instantiateStreaming] = [fetch, instantiateStreaming];
  }
}

/** WebKit alone offers a sandboxed worker Cache storage. A worker that this one made would be offered it afresh. */
async function giveUpStorage(): Promise<void> {
  try {
    await caches.keys();
  } catch {
    return;
  }
  for (let scope = globalThis; scope; scope = Object.getPrototypeOf(scope)) {
    for (const name of ["caches", "Worker"]) Reflect.deleteProperty(scope, name);
  }
}

type Receiver = (json: string, blobs: Packet["blobs"]) => void;

async function start({ entry, files }: Start): Promise<Receiver> {
  const [pyodide] = await Promise.all([startPyodide(), giveUpStorage()]);
  pyodide.pyimport("chalklm.browser.snapshot").wake();
  if (/^(?!.*Chrome).*Safari/.test(navigator.userAgent)) {
    pyodide.pyimport("pyodide.webloop").scheduleCallback = scheduleCallback;
  }
  for (const [name, content] of Object.entries(files)) {
    const path = `/home/pyodide/${name}`;
    pyodide.FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
    pyodide.FS.writeFile(path, content);
  }
  const bridges = import.meta.glob<object>("../bridge/*.ts", { eager: true });
  return pyodide.pyimport(entry).start({
    ...Object.assign({}, ...Object.values(bridges)),
    module,
    install: async (project: string) =>
      pyodide.unpackArchive(await asset(`${project}.zip`), "zip", { extractDir: `${LIBRARY}/site-packages` }),
    post: (json: string, blobs: ArrayBufferView[]) =>
      post(
        { kind: "packet", json, blobs },
        blobs.map((blob) => blob.buffer),
      ),
  });
}

let receive: Receiver | undefined;

port.onmessage = ({ data }: MessageEvent<ToWorker>) => {
  if (data.kind === "asset") {
    awaited.get(data.name)?.forEach((resolve) => resolve(data.content));
    awaited.delete(data.name);
  } else if (data.kind === "packet") {
    receive?.(data.json, data.blobs);
  } else {
    const pulse = startPulse();
    post({ kind: "pulse", port: pulse }, [pulse]);
    start(data).then((receiver) => {
      receive = receiver;
      post({ kind: "ready" });
    }, crash);
  }
};

addEventListener("unhandledrejection", ({ reason }) => reason?.pyodide_fatal_error && crash(reason));
