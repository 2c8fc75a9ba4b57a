import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import { createNodeResolver, importX } from "eslint-plugin-import-x";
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
    plugins: { chalklm: { rules: { translated } }, "import-x": importX },
    settings: { "import-x/extensions": [".ts", ".tsx"], "import-x/resolver-next": [createNodeResolver()] },
    rules: { "chalklm/translated": "error", "import-x/no-cycle": ["error", { ignoreExternal: true }] },
  },
  {
    files: ["app/static/{bridge,components,protocol,store,strings,worker}/**"],
    rules: {
      "no-restricted-imports": ["error", { patterns: [{ group: ["**/views/**"], message: "Views stand on these." }] }],
    },
  },
);
