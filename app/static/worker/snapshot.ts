/**
 * Python as it stands after its imports. The build takes this snapshot once, and every worker starts from it.
 *
 * Pyodide can save its memory, but not its files or linked libraries. So both sides begin alike, in `prepare`, which
 * puts each library at the same addresses. This uses Pyodide's private names, and suits the locked version alone.
 */
import type { loadPyodide, PyodideAPI } from "pyodide";
import type { Files } from "./archive.ts";

/** Files are named by their paths in this folder. */
export const LIBRARY = "/lib/python3.14";
const [NOTES, MEMORY] = ["snapshot notes", "snapshot memory"];
/** Pyodide adds a function to its table in some browsers only. The libraries' functions begin after this many. */
const TABLE_ROUNDING = 4096;

/** What we use of Emscripten's module. */
interface Machine {
  FS: PyodideAPI["FS"];
  HEAPU8: Uint8Array<ArrayBuffer>;
  HEAPU32: Uint32Array<ArrayBuffer>;
  wasmTable: WebAssembly.Table;
  freeTableIndexes: number[];
  LDSO: { loadedLibsByHandle: Record<string, { name: string }> };
  preloadedWasm: Record<string, object>;
  _sbrk(bytes: number): number;
  _calloc(count: number, bytes: number): number;
  _free(block: number): void;
  getMemory(bytes: number): number;
  growMemory(bytes: number): number | undefined;
  newDSO(name: string, handle: string, exports: object): void;
  loadWebAssemblyModule(code: WebAssembly.Module, flags: object, name: string, scope: object): Promise<object>;
  addRunDependency(name: string): void;
  removeRunDependency(name: string): void;
}

export interface Runtime {
  load: typeof loadPyodide;
  createMachine(settings: object): Promise<Machine>;
  options: Parameters<typeof loadPyodide>[0];
}

interface Notes {
  /** The libraries in the order that they were linked, each with its path and the handle that `dlopen` gave it. */
  links: string[][];
  bytes: number;
}

/** Writes the files and links the libraries, before any of Python's code runs. Gives a copy of the static memory. */
async function prepare(machine: Machine, files: Files, libraries: string[]): Promise<Uint32Array> {
  const { FS, wasmTable } = machine;
  const compiling = libraries.map((path) => WebAssembly.compile(files.get(path)!));
  for (const folder of new Set([...files.keys()].map((path) => path.replace(/[^/]*$/, "")))) {
    FS.mkdirTree(`${LIBRARY}/${folder}`);
  }
  // `dlopen` would copy a library's file into memory, and so into the snapshot.
  for (const [path, content] of files) {
    FS.createDataFile(LIBRARY, path, libraries.includes(path) ? null : content, true, true, true);
  }
  wasmTable.grow(TABLE_ROUNDING - (wasmTable.length % TABLE_ROUNDING));
  for (const [n, path] of libraries.entries()) {
    const name = `${LIBRARY}/${path}`;
    machine.preloadedWasm[name] = await machine.loadWebAssemblyModule(
      await compiling[n],
      { loadAsync: true },
      name,
      {},
    );
  }
  return machine.HEAPU32.slice(0, machine.getMemory(0) / 4);
}

/** Starts Pyodide, with `before` done ahead of its own start and `after` ahead of its JavaScript side's. */
function start(
  { load, createMachine, options }: Runtime,
  snapshotting: object,
  before: (machine: Machine) => Promise<unknown>,
  after: (machine: Machine) => void = () => {},
): Promise<PyodideAPI> {
  const createPyodideModule = (settings: { preRun: unknown[] }) =>
    new Promise<Machine>((resolve, reject) => {
      settings.preRun.push((machine: Machine) => {
        machine.addRunDependency("files");
        before(machine).then(() => machine.removeRunDependency("files"), reject);
      });
      createMachine(settings).then(resolve, reject);
    }).then((machine) => (after(machine), machine));
  return load({ ...options, ...snapshotting, createPyodideModule: createPyodideModule as never });
}

/** Most static memory never changes, so a snapshot holds how it differs from a fresh copy, which is mostly zeros. */
function toggle(words: Uint32Array, fresh: Uint32Array): Uint32Array {
  for (let n = 0; n < fresh.length; n++) words[n] ^= fresh[n];
  return words;
}

/** Zeros compress better than what was there before. Takes every free block of the heap, wipes it, and gives it back. */
function wipeFreeMemory(machine: Machine): void {
  const [end, blocks] = [machine._sbrk(0), [] as number[]];
  for (let size = 2 ** 20; size >= 16; size /= 2) {
    do blocks.push(machine._calloc(size, 1));
    while (blocks.at(-1)! + size < end);
  }
  blocks.forEach((block) => machine._free(block));
}

/** Gives Pyodide's own header, and the rest of the snapshot as more files. `work` must load the `libraries`, and no others. */
export async function takeSnapshot(
  runtime: Runtime,
  files: Files,
  libraries: string[],
  work: (python: PyodideAPI) => void,
): Promise<[header: Uint8Array, files: Files]> {
  let machine!: Machine, fresh!: Uint32Array, functions!: number;
  const python = await start(runtime, { _makeSnapshot: true }, async (made) => {
    fresh = await prepare((machine = made), files, libraries);
    functions = machine.wasmTable.length;
  });
  work(python);
  if (machine.wasmTable.length - machine.freeTableIndexes.length !== functions) {
    throw new Error("An import added a compiled function, which the snapshot would lose. List its library.");
  }
  wipeFreeMemory(machine);
  const handles = Object.entries(machine.LDSO.loadedLibsByHandle);
  const links = libraries.map((path) => [path, handles.find(([, { name }]) => name.endsWith(path))![0]]);
  const whole = python.makeMemorySnapshot() as Uint8Array<ArrayBuffer>;
  const header = whole.subarray(0, whole.length - machine.HEAPU8.length);
  const words = toggle(new Uint32Array(whole.buffer, header.length), fresh);
  const notes: Notes = { links, bytes: machine.HEAPU8.length };
  const memory = new Uint8Array(whole.buffer, header.length, 4 * (words.findLastIndex(Boolean) + 1));
  return [
    header,
    new Map([
      [NOTES, new TextEncoder().encode(JSON.stringify(notes))],
      [MEMORY, memory],
    ]),
  ];
}

/** Pyodide's code is made ready while the files are still `coming`. */
export function restoreSnapshot(runtime: Runtime, header: ArrayBuffer, coming: Promise<Files>): Promise<PyodideAPI> {
  let notes!: Notes, memory!: Uint8Array, fresh!: Uint32Array;
  async function before(machine: Machine): Promise<void> {
    const files = await coming;
    [notes, memory] = [JSON.parse(new TextDecoder().decode(files.get(NOTES))), files.get(MEMORY)!];
    for (const name of [NOTES, MEMORY]) files.delete(name);
    const libraries = notes.links.map(([path]) => path);
    fresh = await prepare(machine, files, libraries);
  }
  function after(machine: Machine): void {
    if (!machine.growMemory(notes.bytes)) throw new RangeError("there is too little memory");
    machine.HEAPU8.set(memory);
    toggle(machine.HEAPU32, fresh);
    for (const [path, handle] of notes.links) {
      machine.newDSO(`${LIBRARY}/${path}`, handle, machine.preloadedWasm[`${LIBRARY}/${path}`]);
    }
  }
  return start(runtime, { _loadSnapshot: header }, before, after);
}
