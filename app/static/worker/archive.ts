/** Files in one run of bytes: the length of a JSON list of names and sizes, that list, and then each file. */

export type Files = Map<string, Uint8Array<ArrayBuffer>>;

const aligned = (offset: number) => Math.ceil(offset / 4) * 4;

export function pack(files: Files): Uint8Array {
  const list = new TextEncoder().encode(JSON.stringify([...files].map(([name, { length }]) => [name, length])));
  const parts = [new Uint8Array(Uint32Array.of(list.length).buffer), list, ...files.values()];
  const bytes = new Uint8Array(parts.reduce((sum, { length }) => sum + aligned(length), 0));
  parts.reduce((offset, part) => (bytes.set(part, offset), offset + aligned(part.length)), 0);
  return bytes;
}

/** The files are views of `buffer`. */
export function unpack(buffer: ArrayBuffer): Files {
  const [length] = new Uint32Array(buffer, 0, 1);
  const list: [string, number][] = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)));
  const files: Files = new Map();
  let offset = 4 + aligned(length);
  for (const [name, size] of list) {
    files.set(name, new Uint8Array(buffer, offset, size));
    offset += aligned(size);
  }
  return files;
}
