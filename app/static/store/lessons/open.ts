/** All that the first screen needs to know of lessons. The rest loads when one is opened. */
import { flag, having, orNull, text } from "../shapes.ts";
import { choice } from "../workspace/drafts.ts";

/** The lesson that was opened last, and whether its panel is still shown. */
export const opened = choice<{ id: string; shown: boolean } | null>(
  "open-lesson",
  null,
  orNull(having({ id: text, shown: flag })),
);
