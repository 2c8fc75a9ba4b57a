/** The worker: starts Pyodide from bytes that the page hands over, then carries packets both ways. */
import type { loadPyodide, PyodideAPI } from "pyodide";
import type { FromWorker, Packet, Start, ToWorker } from "./messages.ts";
import { startPulse } from "./pulse.ts";

const SITE_PACKAGES = "/lib/python3.14/site-packages";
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
  const [loader, core, wasm, library, lock] = await Promise.all([
    module<{ loadPyodide: typeof loadPyodide }>("pyodide.mjs"),
    module<{ default: never }>("pyodide.asm.mjs"),
    asset("pyodide.asm.wasm"),
    asset("python_stdlib.zip"),
    asset("pyodide-lock.json"),
  ]);
  // Pyodide takes these two only through fetch, which the sandbox forbids, so we answer in its place.
  const forbidden = globalThis.fetch;
  globalThis.fetch = async (url) =>
    String(url).endsWith(".wasm")
      ? new Response(wasm, { headers: { "Content-Type": "application/wasm" } })
      : new Response(library);
  try {
    return await loader.loadPyodide({
      indexURL: "chalklm://runtime/",
      createPyodideModule: core.default,
      lockFileContents: new TextDecoder().decode(lock),
    });
  } finally {
    globalThis.fetch = forbidden;
  }
}

type Receiver = (json: string, blobs: Packet["blobs"]) => void;

async function start({ entry, files }: Start): Promise<Receiver> {
  const [pyodide, ...packages] = await Promise.all([startPyodide(), asset("numpy.zip"), asset("chalklm.zip")]);
  const unpack = (archive: ArrayBuffer) => pyodide.unpackArchive(archive, "zip", { extractDir: SITE_PACKAGES });
  packages.forEach(unpack);
  for (const [name, content] of Object.entries(files)) {
    const path = `/home/pyodide/${name}`;
    pyodide.FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
    pyodide.FS.writeFile(path, content);
  }
  const bridges = import.meta.glob<object>("../bridge/*.ts", { eager: true });
  return pyodide.pyimport(entry).start({
    ...Object.assign({}, ...Object.values(bridges)),
    module,
    install: async (project: string) => unpack(await asset(`${project}.zip`)),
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
