import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import type { Plugin } from "vite";

/** Writes policy.txt, the content security policy that the server sends. The sandbox's frame inherits it. */
export function policy(frameScript: string): Plugin {
  return {
    name: "policy",
    async generateBundle() {
      const script = (await readFile(frameScript, "utf8")).replaceAll("\r\n", "\n"); // as HTML is parsed
      const rules = [
        "default-src 'self'",
        `script-src 'self' 'sha256-${createHash("sha256").update(script).digest("base64")}' 'wasm-unsafe-eval' blob:`,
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
