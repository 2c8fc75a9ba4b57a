import { createHash, randomUUID } from "node:crypto";
import { copyFile, mkdir, readdir, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import zlib from "node:zlib";
import type { Plugin } from "vite";

const COMPRESSIBLE = /\.(css|html|js|json|mjs|svg|txt|wasm)$/;

// Browsers ask for Brotli only on secure origins, so a class on plain HTTP needs gzip too.
const ENCODERS: Record<string, (content: Buffer) => Promise<Buffer>> = {
  br: (content) => promisify(zlib.brotliCompress)(content, { params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 9 } }),
  gz: (content) => promisify(zlib.gzip)(content, { level: 9 }),
};

/** Writes FILE.br and FILE.gz beside each built file, remembering them in `cache` by content. */
export function precompress(cache: string): Plugin {
  async function compress(file: string): Promise<void> {
    const content = await readFile(file);
    const digest = createHash("sha256").update(content).digest("hex");
    for (const [suffix, encode] of Object.entries(ENCODERS)) {
      const kept = join(cache, `${digest}.${suffix}`);
      await copyFile(kept, `${file}.${suffix}`).catch(async () => {
        const [encoded, scratch] = [await encode(content), join(cache, randomUUID())];
        await writeFile(`${file}.${suffix}`, encoded);
        if (content.length < 500_000) return;
        await writeFile(scratch, encoded);
        await rename(scratch, kept);
      });
    }
  }
  return {
    name: "precompress",
    async writeBundle({ dir = "." }) {
      await mkdir(cache, { recursive: true });
      const names = await readdir(dir, { recursive: true });
      await Promise.all(names.filter((name) => COMPRESSIBLE.test(name)).map((name) => compress(join(dir, name))));
    },
  };
}
