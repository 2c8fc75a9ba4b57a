import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import type { Plugin } from "vite";

const read = async (path: string) => (await readFile(path, "utf8")).replaceAll("\r\n", "\n"); // as HTML is parsed
const hashOf = async (path: string) =>
  `'sha256-${createHash("sha256")
    .update(await read(path))
    .digest("base64")}'`;

/**
 * Writes policy.txt, the content security policy that the server sends. It allows two inline scripts: that of the
 * sandbox's frame, which inherits the policy, and the one that this puts in the page.
 */
export function policy(frameScript: string, pageScript: string): Plugin {
  return {
    name: "policy",
    transformIndexHtml: async () => [{ tag: "script", children: await read(pageScript), injectTo: "body" }],
    async generateBundle() {
      const rules = [
        "default-src 'self'",
        `script-src 'self' ${await hashOf(frameScript)} ${await hashOf(pageScript)} 'wasm-unsafe-eval' blob:`,
        "worker-src 'self' data: blob:",
        "style-src 'self' 'unsafe-inline'", // the editor writes its own styles
        "img-src 'self' data: blob:",
        "connect-src 'self' https: http:", // a text or a model from an address that the user has agreed to
        "object-src 'none'",
        "base-uri 'none'",
        "form-action 'none'",
        "frame-ancestors 'self'",
      ];
      this.emitFile({ type: "asset", fileName: "policy.txt", source: rules.join("; ") });
    },
  };
}
