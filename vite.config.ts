import { defineConfig } from "vite";

export default defineConfig({ root: "app/static", base: "./" });
