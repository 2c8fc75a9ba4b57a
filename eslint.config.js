import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";
import translated from "./scripts/translated.js";

export default defineConfig(
  globalIgnores(["app/py/", "build/", "dist/", ".venv/"]),
  js.configs.recommended,
  typescript.configs.recommended,
  { languageOptions: { globals: { ...globals.browser, ...globals.node } } },
  {
    files: ["app/static/**/*.{ts,tsx}"],
    plugins: { chalklm: { rules: { translated } } },
    rules: { "chalklm/translated": "error" },
  },
  {
    files: ["app/static/{bridge,components,protocol,store,strings,worker}/**"],
    rules: {
      "no-restricted-imports": ["error", { patterns: [{ group: ["**/views/**"], message: "Views stand on these." }] }],
    },
  },
);
