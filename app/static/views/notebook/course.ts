/** Our own notebooks, from app/notebooks. */
import { t } from "../../strings/notebook.ts";
import { fromPython } from "./formats.ts";

export const COURSE = ["bigrams", "mlp", "attention", "gpt"] as const;
export type Chapter = (typeof COURSE)[number];

const sources = import.meta.glob<string>("../../../notebooks/*.py", {
  query: "?raw",
  import: "default",
  eager: true,
});

export const titleOf = (chapter: Chapter) => `${COURSE.indexOf(chapter) + 1}. ${t(chapter)}`;

export const readChapter = async (chapter: Chapter) => fromPython(sources[`../../../notebooks/${chapter}.py`]);
